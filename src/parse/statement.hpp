// How a program's statements nest. Indentation matters only in a program that has blocks.
#pragma once

#include "parse/cursor.hpp"

namespace headrace::parse {

struct Statement {
  std::size_t first = 0;  ///< The number of its first token.
  std::vector<Statement> body{};
  /// An `elif`, or the statements after an `else`.
  std::vector<Statement> otherwise{};
};

/// Leaves the cursor anywhere. Throws ProgramError.
std::vector<Statement> statements_of(Cursor& cursor);

}  // namespace headrace::parse
