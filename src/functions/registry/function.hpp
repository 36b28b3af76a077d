// A function is declared once, as a row of a table beside its builder. The parser, the C++ header,
// the Python package, the reference page and the check that it has a test all come from that row.
//
// The build finds a table by a line that starts with `std::span<const Function> NAME()`, and reads
// the three strings of each row, so those must be written out.
#pragma once

#include <span>

#include "core/errors.hpp"
#include "functions/builders.hpp"
#include "functions/registry/arguments.hpp"

namespace headrace::fn {

using Args = const Arguments&;

struct Function {
  std::string_view name;  ///< With its module, as in "linalg.solve".
  /// As in Python: "a, axis=-1, *, keepdims=False", or "*xi, sparse=False". It ends in " -> tuple"
  /// if the function gives several arrays, or in " -> any" if that depends on the arguments.
  std::string_view signature;
  std::string_view summary;  ///< What it gives.
  Value (*call)(Args);
};

/// What a string stands for.
template <class Choice>
Choice to_choice(const Value& value,
                 std::initializer_list<std::pair<std::string, Choice>> choices) {
  std::vector<std::string> names;
  for (const auto& [name, choice] : choices) {
    if (value.as<std::string>() != nullptr && *value.as<std::string>() == name) return choice;
    names.push_back("'" + name + "'");
  }
  fail<ProgramError>("{} is none of {}", kind_name(value), listed(names));
}

}  // namespace headrace::fn
