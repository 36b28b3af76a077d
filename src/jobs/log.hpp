#pragma once

#include <filesystem>
#include <mutex>
#include <string>

namespace headrace::jobs {

/// The file of `--log`, which several threads and processes may share. It throws system_error.
class Log {
 public:
  /// With an empty path it keeps nothing.
  explicit Log(std::filesystem::path path);
  void append(const std::string& line);

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::mutex mutex_;
};

}  // namespace headrace::jobs
