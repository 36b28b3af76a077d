#pragma once

#include <string>
#include <vector>

namespace headrace::cuda {

/// A shared library, loaded at run time and never unloaded. It throws ResourceError.
class Library {
 public:
  /// Loads the first of `paths` that it can. `absent` opens the message if there is none.
  Library(const std::vector<std::string>& paths, std::string_view absent);

  void* symbol(const char* name) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace headrace::cuda

/// Declares a member that has the name and type of a function in the vendor's header. The headers
/// rename many functions by macros, so the name is expanded before it is quoted.
#define HR_LOADED(name) HR_LOADED_AS(name)
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name.
#define HR_LOADED_AS(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.symbol(#name))
// NOLINTEND(bugprone-macro-parentheses)
