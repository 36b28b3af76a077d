#include "parse/lexer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/errors.hpp"
#include "parse/position.hpp"

namespace headrace::parse {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool in_name(char c) {
  return is_digit(c) || c == '_' || (lower(c) >= 'a' && lower(c) <= 'z') ||
         static_cast<unsigned char>(c) >= 0x80;
}

std::size_t name_length(std::string_view rest) {
  return std::ranges::find_if_not(rest, in_name) - rest.begin();
}

std::size_t number_length(std::string_view rest) {
  const bool hexadecimal = rest.size() > 1 && lower(rest[1]) == 'x';
  std::size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool exponent_sign =
        (c == '+' || c == '-') && lower(rest[length - 1]) == 'e' && !hexadecimal;
    if (!in_name(c) && c != '.' && !exponent_sign) break;
  }
  return length;
}

std::string_view quote_of(std::string_view rest) {
  return rest.substr(0, rest.starts_with(std::string(3, rest[0])) ? 3 : 1);
}

/// 0 if it is not closed.
std::size_t string_length(std::string_view rest) {
  const auto quote = quote_of(rest);
  for (auto i = quote.size(); i < rest.size(); i += rest[i] == '\\' ? 2 : 1) {
    if (rest.substr(i).starts_with(quote)) return i + quote.size();
    if (quote.size() == 1 && (rest[i] == '\n' || rest[i] == '\r')) break;
  }
  return 0;
}

std::size_t symbol_length(std::string_view rest) {
  constexpr std::array<std::string_view, 22> longer{
      "...", "**=", "//=", "<<=", ">>=", "**", "//", "<<", ">>", "<=", ">=",
      "==",  "!=",  "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "@="};
  for (const auto symbol : longer) {
    if (rest.starts_with(symbol)) return symbol.size();
  }
  return std::string_view("+-*/%@&|^~<>=()[],:.").find(rest[0]) == npos ? 0 : 1;
}

/// Blanks, a comment, or a line's continuation.
std::size_t ignored_length(std::string_view rest) {
  if (rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\f') return 1;
  if (rest[0] == '#') return std::min(rest.find_first_of("\r\n"), rest.size());
  for (const std::string_view mark : {"\\\r\n", "\\\n", "\\\r", "\xc2\xa0" /* no-break space */}) {
    if (rest.starts_with(mark)) return mark.size();
  }
  return 0;
}

Token next_token(std::string_view text, std::string_view rest) {
  if (rest[0] == '\n' || rest[0] == '\r' || rest[0] == ';') return {Token::end, rest.substr(0, 1)};
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return {Token::number, rest.substr(0, number_length(rest))};
  }
  if (in_name(rest[0])) {
    const auto name = rest.substr(0, name_length(rest));
    return {Token::name, name.substr(0, name.find("\xc2\xa0"))};
  }
  if (rest[0] == '"' || rest[0] == '\'') {
    if (const auto length = string_length(rest)) return {Token::string, rest.substr(0, length)};
    fail_at(text, rest, "this string is never closed");
  }
  if (const auto length = symbol_length(rest)) return {Token::symbol, rest.substr(0, length)};
  fail_at(text, rest, fmt::format("'{}' has no meaning here", printable(rest.substr(0, 1))));
}

ops::Scalar integer_value(std::string_view digits, int base, std::string_view token) {
  ops::Integer value = 0;
  for (const char c : digits) {
    const auto digit = std::string_view("0123456789abcdef").substr(0, base).find(c);
    if (digit == npos || value >> 120 != 0)
      fail<ProgramError>("'{}' is not a number", printable(token));
    value = value * base + digit;
  }
  return value;
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  if (text.size() > max_program_bytes) {
    fail<ProgramError>("a program may be at most {} long", format_bytes(max_program_bytes));
  }
  if (text.find('\0') != npos)
    fail<ProgramError>("the program is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  std::vector<Token> tokens;
  std::vector<std::string_view> open;
  for (auto rest = text; !rest.empty();) {
    if (const auto length = ignored_length(rest)) {
      rest.remove_prefix(length);
      continue;
    }
    Token token = next_token(text, rest);
    rest.remove_prefix(token.text.size());
    if (token.kind == Token::end && !open.empty()) {
      if (token.text == ";") break;
      continue;
    }
    if (token.is(")") || token.is("]")) {
      if (open.empty() || (open.back() == "(") != token.is(")")) {
        fail_at(text, token.text, fmt::format("this '{}' closes nothing", token.text));
      }
      open.pop_back();
    }
    token.depth = static_cast<int>(open.size());
    if (token.is("(") || token.is("[")) open.push_back(token.text);
    if (std::ssize(open) > max_nesting) {
      fail_at(text, token.text, fmt::format("brackets may be nested at most {} deep", max_nesting));
    }
    tokens.push_back(token);
  }
  if (!open.empty())
    fail_at(text, open.back(), fmt::format("this '{}' is never closed", open.back()));
  tokens.push_back({Token::end, text.substr(text.size())});
  return tokens;
}

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && name_length(text) == text.size();
}

ops::Scalar number_value(std::string_view token) {
  std::string digits;
  for (const char c : token) {
    if (c != '_') digits += lower(c);
  }
  for (const auto& [prefix, base] : {std::pair("0x", 16), {"0o", 8}, {"0b", 2}}) {
    if (digits.starts_with(prefix) && digits.size() > 2)
      return integer_value(digits.substr(2), base, token);
  }
  if (std::ranges::all_of(digits, is_digit) && digits.size() <= 36)
    return integer_value(digits, 10, token);
  const bool imaginary = digits.ends_with('j');
  const char* last = digits.data() + digits.size() - (imaginary ? 1 : 0);
  double value = 0;
  const auto parsed = std::from_chars(digits.data(), last, value);
  if (parsed.ptr != last) fail<ProgramError>("'{}' is not a number", printable(token));
  if (parsed.ec == std::errc::result_out_of_range) value = digits.find("e-") == npos ? INFINITY : 0;
  return imaginary ? ops::Scalar(std::complex(0.0, value)) : value;
}

std::string string_value(std::string_view token) {
  const auto quotes = token.size() == 2 ? 1 : quote_of(token).size();
  std::string value;
  for (auto i = quotes; i < token.size() - quotes; ++i) {
    const auto escape = token[i] == '\\' ? std::string_view("nt\\'\"").find(token[i + 1]) : npos;
    value += escape == npos ? token[i] : std::string_view("\n\t\\'\"")[escape];
    if (escape != npos) ++i;
  }
  return value;
}

}  // namespace headrace::parse
