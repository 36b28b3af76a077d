#pragma once

#include <filesystem>
#include <mutex>
#include <string>

namespace headrace::jobs {

/// A file of lines, such as that of `--log`, which several threads and processes may share. It
/// throws system_error.
class Log {
 public:
  /// With an empty path it keeps nothing.
  explicit Log(std::filesystem::path path);
  void append(const std::string& line);
  /// No other process appends until this is let go, and no other thread.
  std::shared_ptr<void> locked();

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::recursive_mutex mutex_;
  int locks_ = 0;
};

}  // namespace headrace::jobs
