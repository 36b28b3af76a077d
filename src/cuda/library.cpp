#include "cuda/library.hpp"

#include <dlfcn.h>

#include "core/errors.hpp"

namespace headrace::cuda {

Library::Library(const std::vector<std::string>& paths, std::string_view absent) {
  std::string first_failure;
  for (const auto& path : paths) {
    handle_ = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (first_failure.empty()) first_failure = ::dlerror();
  }
  fail<ResourceError>("{} ({})", absent, first_failure);
}

void* Library::symbol(const char* name) const {
  void* address = ::dlsym(handle_, name);
  if (address == nullptr) fail<ResourceError>("the installed CUDA is too old: it lacks {}", name);
  return address;
}

}  // namespace headrace::cuda
