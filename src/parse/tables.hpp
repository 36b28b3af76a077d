// The functions that are not simply rows of the tables in `ops`, in a table for each family.
#pragma once

#include <span>

#include "core/errors.hpp"
#include "parse/arguments.hpp"

namespace headrace::parse {

using Args = const Arguments&;

struct Builtin {
  std::string_view name;
  std::string_view signature;
  Value (*call)(Args);
};

std::span<const Builtin> layout_builtins();
std::span<const Builtin> selection_builtins();
std::span<const Builtin> scipy_builtins();
std::span<const Builtin> linalg_builtins();
std::span<const Builtin> fft_builtins();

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

}  // namespace headrace::parse
