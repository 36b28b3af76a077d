// Source text as tokens, in which brackets hold what stands between them.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace headrace::codegen {

/// The text is not in the dialect's part of C++, or needs what the device lacks.
struct Untranslatable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Token {
  std::string text;            ///< For brackets, the opening one.
  std::vector<Token> inner{};  ///< What the brackets hold.
  bool is_type = false;        ///< Known only once it has been translated.
  /// A `>` is a token by itself, since it may end a template's arguments. This says that the next
  /// token follows it directly, as in `>>` and `>=`.
  bool is_joined = false;

  bool is_group() const { return text == "(" || text == "[" || text == "{"; }
  bool is_name() const;
  bool is_number() const;
  bool is_any_of(std::initializer_list<std::string_view> texts) const;
};
using Tokens = std::vector<Token>;
using TokenSpan = std::span<const Token>;

/// It leaves out comments, and refuses strings and lines for the preprocessor.
Tokens tokens_of(std::string_view text);
std::string text_of(TokenSpan tokens);

/// Whether the first token has this text.
inline bool starts_with(TokenSpan tokens, std::string_view text) {
  return !tokens.empty() && tokens[0].text == text;
}
/// Removes the first token, which must exist.
const Token& take(TokenSpan& rest);
/// Removes the first token if it has this text.
bool accept(TokenSpan& rest, std::string_view text);
/// The same, and it must have.
const Token& expect(TokenSpan& rest, std::string_view text);
/// Removes the tokens before the first with this text, or all of them, and then that one.
TokenSpan take_until(TokenSpan& rest, std::string_view text);

}  // namespace headrace::codegen
