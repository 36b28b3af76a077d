#pragma once

#include <filesystem>

namespace headrace::platform {

/// A new folder that only its owner may enter, and that goes with all that is in it.
class WorkFolder {
 public:
  /// Throws ResourceError, whose message ends with the remedy.
  WorkFolder(const std::filesystem::path& parent, std::string_view remedy);
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace headrace::platform
