// Python's expression grammar. There is no syntax tree: each rule builds its value as it reads, and
// a loop reads its body again.
#pragma once

#include "functions/evaluator.hpp"
#include "parse/cursor.hpp"
#include "parse/scope.hpp"

namespace headrace::parse {

struct Context {
  Cursor& cursor;
  Scope& scope;
  fn::Evaluator& evaluator;
  /// Whether only the syntax and the names are wanted. Values are then None.
  bool only_checks = false;

  /// What `action` gives, with the token blamed for its mistakes.
  template <class Action>
  Value act(const Token& token, Action action) const {
    return only_checks ? Value{} : cursor.at(token, action);
  }
};

/// One expression, or several with commas, which make a tuple.
Value read_expressions(const Context& context);
Value read_expression(const Context& context);
/// What follows a `[`, with the bracket that closes it.
Value read_index(const Context& context);

/// The function behind an operator such as "+" or "**", or "" if it is none.
std::string_view operator_function(std::string_view symbol);

}  // namespace headrace::parse
