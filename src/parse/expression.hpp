// Python's expression grammar. There is no syntax tree: each rule builds its value as it reads.
#pragma once

#include "functions/evaluator.hpp"
#include "parse/cursor.hpp"
#include "parse/scope.hpp"

namespace headrace::parse {

/// One expression, or several with commas, which make a tuple.
Value read_expressions(Cursor& cursor, Scope& scope, fn::Evaluator& evaluator);
/// What follows a `[`, with the bracket that closes it.
Value read_index(Cursor& cursor, Scope& scope, fn::Evaluator& evaluator);

/// The function behind an operator such as "+" or "**", or "" if it is none.
std::string_view operator_function(std::string_view symbol);

}  // namespace headrace::parse
