#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/scalar.hpp"

namespace headrace::parse {

constexpr std::size_t max_program_bytes = 4 << 20;
/// Of brackets and of prefix operators, which the parser follows recursively.
constexpr int max_nesting = 200;

struct Token {
  /// A statement ends at `;`, at a line's end outside brackets, and at the end of the text.
  enum Kind : std::uint8_t { name, number, string, symbol, end };

  Kind kind = end;
  std::string_view text;  ///< A stretch of the program.
  int depth = 0;          ///< How many brackets are open around it.

  bool is(std::string_view word) const { return (kind == symbol || kind == name) && text == word; }
};

/// The brackets match, and the last token is an end. Throws ProgramError.
std::vector<Token> tokenize(std::string_view text);

bool is_name(std::string_view text);

/// The value of a number token. Throws ProgramError.
ops::Scalar number_value(std::string_view token);
std::string string_value(std::string_view token);

}  // namespace headrace::parse
