// Every function by its name: the rows of the tables in `ops`, and those of `function.hpp`.
#pragma once

#include "functions/registry/arguments.hpp"

namespace headrace::fn {

struct Description {
  std::string name;
  std::string signature;  ///< As `Function` has it.
  std::string summary;
};

/// Of every function, under each of its names.
const std::vector<Description>& descriptions();

/// The first name of the function that has this one, or nothing.
std::optional<std::string> function_named(std::string_view name);

/// `name` is such a first name.
Value call_function(std::string_view name, const Call& call);

}  // namespace headrace::fn
