#pragma once

#include "parse/expression.hpp"

namespace headrace::parse {

/// What stands left of `=`: a name, or several patterns that unpack a value.
struct Pattern {
  const Token* token;
  std::string name{};
  std::vector<Pattern> parts{};
  std::optional<Value> index{};  ///< Of the elements that are assigned.
};

Pattern read_pattern(const Context& context);
/// Unless `is_result`, the names are only bound.
void assign(const Context& context, const Pattern& pattern, const Value& value,
            bool is_result = true);

/// Reads an assignment or an update, and does it. False, with nothing read, if the statement is
/// neither.
bool read_assignment(const Context& context);

}  // namespace headrace::parse
