#include "codegen/opencl/tokens.hpp"

#include <algorithm>
#include <array>

namespace headrace::codegen {
namespace {

constexpr std::size_t deepest_brackets = 100;
constexpr std::string_view digits = "0123456789";
constexpr std::string_view name_letters =
    "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view opening = "([{";
constexpr std::string_view closing = ")]}";
constexpr std::array<std::string_view, 18> long_operators{
    "<<=", "<<", "<=", "==", "!=", "&&", "||", "++", "--",
    "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "::"};

bool holds(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

bool starts_number(std::string_view text) {
  return holds(digits, text[0]) || (text[0] == '.' && text.size() > 1 && holds(digits, text[1]));
}

std::size_t number_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && (holds(name_letters, text[end]) || holds(".'", text[end]) ||
                               (holds("+-", text[end]) && holds("eEpP", text[end - 1]))))
    ++end;
  return end;
}

/// Of the blanks or the comment at its start.
std::size_t blank_length(std::string_view text) {
  if (text.starts_with("//")) {
    const auto line = text.substr(0, text.find('\n'));
    if (line.ends_with('\\') || line.ends_with("\\\r")) throw Untranslatable("a line is continued");
    return line.size();
  }
  if (!text.starts_with("/*")) return std::min(text.find_first_not_of(" \t\r\n\f\v"), text.size());
  const auto end = text.find("*/", 2);
  if (end == std::string_view::npos) throw Untranslatable("a comment does not end");
  return end + 2;
}

std::size_t token_length(std::string_view text) {
  if (starts_number(text)) return number_length(text);
  if (holds(name_letters, text[0]))
    return std::min(text.find_first_not_of(name_letters), text.size());
  if (text.starts_with("->")) return 2;
  for (const auto each : long_operators) {
    if (text.starts_with(each)) return each.size();
  }
  if (!holds("()[]{}<>=!&|+-*/%^~?:;,.", text[0]))
    throw Untranslatable("it has a string, a character or a line for the preprocessor");
  return 1;
}

void append_text(std::string& text, TokenSpan tokens, bool breaks_lines) {
  for (const auto& token : tokens) {
    text += token.text;
    if (token.is_group()) {
      append_text(text, token.inner, token.text == "{");
      text += closing[opening.find(token.text[0])];
    }
    text += breaks_lines && token.is_any_of({";", "{"}) ? '\n' : ' ';
  }
}

}  // namespace

bool Token::is_name() const { return holds(name_letters, text[0]) && !is_number(); }
bool Token::is_number() const { return starts_number(text); }
bool Token::is_any_of(std::initializer_list<std::string_view> texts) const {
  return std::ranges::find(texts, text) != texts.end();
}

Tokens tokens_of(std::string_view text) {
  Tokens open{{"text"}};
  while (!text.empty()) {
    if (const auto blank = blank_length(text); blank > 0) {
      text.remove_prefix(blank);
      continue;
    }
    Token token{std::string(text.substr(0, token_length(text)))};
    text.remove_prefix(token.text.size());
    token.is_joined = token.text == ">" && (text.starts_with('>') || text.starts_with('='));
    if (token.is_group()) {
      if (open.size() > deepest_brackets) throw Untranslatable("brackets are nested too deeply");
      open.push_back(std::move(token));
      continue;
    }
    if (const auto kind = closing.find(token.text[0]); kind != std::string_view::npos) {
      if (open.back().text[0] != opening[kind]) throw Untranslatable("brackets do not match");
      token = std::move(open.back());
      open.pop_back();
    }
    open.back().inner.push_back(std::move(token));
  }
  if (open.size() > 1) throw Untranslatable("a bracket is not closed");
  return std::move(open[0].inner);
}

std::string text_of(TokenSpan tokens) {
  std::string text;
  append_text(text, tokens, true);
  return text;
}

const Token& take(TokenSpan& rest) {
  if (rest.empty()) throw Untranslatable("it ends too soon");
  const auto& first = rest[0];
  rest = rest.subspan(1);
  return first;
}

bool accept(TokenSpan& rest, std::string_view text) {
  if (!starts_with(rest, text)) return false;
  take(rest);
  return true;
}

const Token& expect(TokenSpan& rest, std::string_view text) {
  if (!starts_with(rest, text)) throw Untranslatable("'" + std::string(text) + "' is missing");
  return take(rest);
}

TokenSpan take_until(TokenSpan& rest, std::string_view text) {
  const auto before = rest.first(std::ranges::find(rest, text, &Token::text) - rest.begin());
  rest = rest.subspan(before.size());
  accept(rest, text);
  return before;
}

}  // namespace headrace::codegen
