#pragma once

#include <filesystem>
#include <functional>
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
  /// Puts what `change` makes of the lines in their place. Nobody appends meanwhile.
  void rewrite(const std::function<std::string(std::istream&)>& change);

 private:
  void put(const std::string& text);
  std::shared_ptr<void> locked();

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::mutex mutex_;
};

}  // namespace headrace::jobs
