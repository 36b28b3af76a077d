#include "platform/library.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <sstream>

#include "core/errors.hpp"

namespace headrace::platform {

Library::Library(std::vector<std::string> paths, std::string_view absent) {
  const char* listed = std::getenv("HEADRACE_LIBRARY_PATH");
  std::istringstream folders(listed != nullptr ? listed : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const auto path = std::filesystem::path(folder) / paths[0];
    if (std::error_code absent_too; !std::filesystem::exists(path, absent_too) || folder.empty())
      continue;
    paths.insert(paths.begin(), path.string());
    break;
  }
  std::string first_failure;
  for (const auto& path : paths) {
    handle_ = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    path_ = path;
    if (handle_ != nullptr) return;
    if (first_failure.empty()) first_failure = ::dlerror();
  }
  fail<ResourceError>("{} ({})", absent, first_failure);
}

void* Library::symbol(const char* name) const {
  void* address = ::dlsym(handle_, name);
  if (address == nullptr) fail<ResourceError>("{} is too old: it lacks {}", path_, name);
  return address;
}

Finding finding(std::string subject, const std::function<std::string()>& describe) {
  try {
    return {subject, true, describe()};
  } catch (const ResourceError& error) {
    return {std::move(subject), false, error.what()};
  }
}

}  // namespace headrace::platform
