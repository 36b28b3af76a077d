// The names that every program knows: NumPy's functions, constants and dtypes.
#pragma once

#include "parse/arguments.hpp"

namespace headrace::parse {

/// By its name in NumPy, or with the prefix of a module.
std::optional<Value> find_builtin(std::string_view name);
/// By a name that stands alone, which may also be a module's or one of SciPy's.
std::optional<Value> find_bare(std::string_view name);

/// The functions of a module, without its prefix.
std::vector<std::string> names_in(const Module& module);

/// What to add to the message about an unknown name: the nearest of the built-in names and these
/// others, or why it is missing.
std::string advice_on(std::string_view name, std::vector<std::string> names);

/// As in <headrace/dynamic.hpp>.
struct Signature {
  std::string name;
  std::string parameters;
  bool gives_array = false;
};
/// Of every function, under each of its names.
std::vector<Signature> signatures();

/// `name` is that of a Callable.
Value call_builtin(std::string_view name, const Call& call);

}  // namespace headrace::parse
