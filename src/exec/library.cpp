#include "exec/library.hpp"

#include <dlfcn.h>

#include "core/errors.hpp"

namespace headrace::exec {

Library::Library(const std::vector<std::string>& paths, std::string_view absent) {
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

}  // namespace headrace::exec
