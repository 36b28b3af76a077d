// Statements. Everything here throws ProgramError.
#pragma once

#include "functions/evaluator.hpp"
#include "parse/scope.hpp"

namespace headrace::parse {

/// Assigns the program's variables in `scope`. A last bare expression is assigned to `result`.
void run_program(std::string_view text, Scope& scope, fn::Evaluator& evaluator);

/// The value of an expression that uses no variable.
Value literal_value(std::string_view text);

/// Throws unless a program could use it as a variable's name.
void check_name(std::string_view name);

}  // namespace headrace::parse
