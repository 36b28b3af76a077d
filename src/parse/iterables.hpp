// Python's functions that make what a loop runs over. They give lists.
#pragma once

#include "parse/builtins.hpp"

namespace headrace::parse {

/// Of a program's iterations and calls together.
constexpr std::int64_t most_steps = 100000;

/// range, zip, enumerate or reversed.
std::optional<Value> find_iterable(std::string_view name);

}  // namespace headrace::parse
