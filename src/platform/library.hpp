#pragma once

#include <functional>
#include <headrace/inspect.hpp>
#include <string>
#include <vector>

namespace headrace::platform {

/// A shared library, loaded at run time and never unloaded. It throws ResourceError.
class Library {
 public:
  /// Loads the first of `paths` that it can, and before them the first name in a folder of
  /// HEADRACE_LIBRARY_PATH. `absent` opens the message if there is none.
  Library(std::vector<std::string> paths, std::string_view absent);

  void* symbol(const char* name) const;
  const std::string& path() const { return path_; }

 private:
  void* handle_ = nullptr;
  std::string path_;
};

/// What `describe` says of something, or the ResourceError that it throws.
Finding finding(std::string subject, const std::function<std::string()>& describe);

}  // namespace headrace::platform

/// Declares a member that has the name and type of a function in the vendor's header. The headers
/// rename many functions by macros, so the name is expanded before it is quoted.
#define HR_LOADED(name) HR_LOADED_AS(name)
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name.
#define HR_LOADED_AS(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.symbol(#name))
// NOLINTEND(bugprone-macro-parentheses)
