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
  if (token.is("and") || token.is("or") || token.is("not")) {
    fail(token, "write &, | and ~ for and, or and not, with brackets: (a > 0) & (b > 0)");
  }
  if (token.is("if") || token.is("else"))
    fail(token, "a program has no branches; write where(condition, a, b)");
  if (token.is("for") || token.is("while") || token.is("def") || token.is("lambda")) {
    fail(token, "a program has no loops and defines no functions");
  }
  if (token.is("@") || token.is("@=")) fail(token, "Headrace has no matrix product");
  if (token.kind == Token::end)
    fail(token, fmt::format("the statement ends where {} should come", wanted));
  fail(token, fmt::format("{} should come here", wanted));
}

}  // namespace headrace::parse
