#include "parse/cursor.hpp"

#include "core/errors.hpp"

namespace headrace::parse {

bool is_keyword(std::string_view name) {
  constexpr std::array<std::string_view, 23> keywords{
      "False",  "None", "True", "and",    "as",  "class",  "def", "del",
      "elif",   "else", "for",  "from",   "if",  "import", "in",  "is",
      "lambda", "not",  "or",   "return", "try", "while",  "with"};
  return std::ranges::count(keywords, name) != 0;
}

std::string_view Cursor::indentation() const {
  const auto before = text_.substr(0, peek().text.data() - text_.data());
  const auto line = before.substr(before.find_last_of("\r\n\f") + 1);
  return line.substr(0, line.find_first_not_of(" \t\xc2\xa0"));
}

void Cursor::expect(std::string_view word) {
  if (!accept(word)) unexpected(fmt::format("'{}'", word));
}

std::string Cursor::expect_name() {
  if (peek().kind != Token::name || is_keyword(peek().text)) unexpected("a name");
  return std::string(take().text);
}

void Cursor::expect_end() {
  if (peek().kind != Token::end) unexpected("an operator or the end of the statement");
  take();
}

void Cursor::unexpected(std::string_view wanted) const {
  const auto& token = peek();
  if (token.is("if") || token.is("else"))
    fail(token,
         "an expression has no branches; write where(condition, a, b), or an `if` statement");
  if (token.is("for") || token.is("lambda"))
    fail(token,
         "an expression has no loops and defines no functions; write a `for` or a `def` statement");
  if (token.kind == Token::end)
    fail(token, fmt::format("the statement ends where {} should come", wanted));
  fail(token, fmt::format("{} should come here", wanted));
}

}  // namespace headrace::parse
