#include "codegen/opencl/declarations.hpp"

#include <algorithm>

namespace headrace::codegen {
namespace {

using Declared = Declaration::Kind;

Tokens copy_of(TokenSpan tokens) { return {tokens.begin(), tokens.end()}; }

const std::string& last_name(TokenSpan tokens) {
  if (tokens.empty() || !tokens.back().is_name()) throw Untranslatable("a name is missing");
  return tokens.back().text;
}

/// Without the words that say nothing of a type.
Tokens type_in(TokenSpan tokens) {
  auto type = copy_of(tokens);
  std::erase_if(type, [](const Token& token) {
    return token.is_any_of({"static", "inline", "constexpr", "HR_INLINE", "HR_TABLE"});
  });
  return type;
}

std::vector<std::string> template_parameters(TokenSpan& rest) {
  std::vector<std::string> names;
  if (!accept(rest, "template")) return names;
  expect(rest, "<");
  for (auto list = take_until(rest, ">"); !list.empty();) {
    const auto parameter = take_until(list, ",");
    if (parameter.size() != 2) throw Untranslatable("a template's parameter is not a plain one");
    names.push_back(last_name(parameter));
  }
  if (names.empty()) throw Untranslatable("a template is specialised");
  return names;
}

void read_structure(TokenSpan& rest, Declaration& found) {
  found.kind = Declared::structure;
  if (accept(rest, "alignas")) found.arguments = expect(rest, "(").inner;
  found.name = last_name({&take(rest), 1});
  while (!starts_with(rest, "{")) found.head.push_back(take(rest));
  found.members = declarations_of(take(rest).inner);
}

/// `tokens` end with the parameters and the body.
void read_function(TokenSpan tokens, Declaration& found) {
  found.kind = Declared::function;
  found.body = tokens.back().inner;
  found.arguments = tokens.end()[-2].inner;
  auto sign = tokens.first(tokens.size() - 2);
  const auto head = take_until(sign, "operator");
  if (sign.empty()) {
    found.name = last_name(head);
    found.head = type_in(head.first(head.size() - 1));
    return;
  }
  found.name = "operator";
  for (const auto& token : sign) found.name += token.text;
  found.head = type_in(head);
}

/// As in `constexpr int A = 1, B = 2` or `HR_TABLE u32 C[] = {3}`.
void read_constants(TokenSpan rest, Declaration found, std::vector<Declaration>& all) {
  auto head = take_until(rest, "=");
  for (; !head.empty() && head.back().text == "["; head = head.first(head.size() - 1))
    found.arguments.insert(found.arguments.begin(), head.back());
  found.kind = found.arguments.empty() ? Declared::constant : Declared::table;
  // A specialisation is known by the same name, and whoever uses that name is refused.
  const auto end = std::ranges::find(head, "<", &Token::text);
  if (!head.empty() && head.back().text == ">") head = {head.begin(), end};
  found.name = last_name(head);
  found.head = type_in(head.first(head.size() - 1));
  while (!rest.empty()) {
    if (rest.size() > 2 && rest[0].text == "," && rest[2].text == "=") {
      all.push_back(found);
      found.name = last_name(rest.subspan(1, 1));
      found.body.clear();
      rest = rest.subspan(3);
    }
    found.body.push_back(take(rest));
  }
  all.push_back(std::move(found));
}

/// How many tokens the function at the start has, or 0 if none is defined there.
std::size_t function_length(TokenSpan tokens) {
  for (std::size_t i = 1; i < tokens.size() && tokens[i - 1].text != ";"; ++i) {
    if (tokens[i - 1].text == "(" && tokens[i].text == "{") return i + 1;
  }
  return 0;
}

}  // namespace

std::vector<Declaration> declarations_of(TokenSpan tokens) {
  std::vector<Declaration> all;
  while (!tokens.empty()) {
    if (accept(tokens, ";")) continue;
    Declaration found{.parameters = template_parameters(tokens)};
    if (accept(tokens, "using")) {
      found.kind = Declared::alias;
      found.name = last_name(take_until(tokens, "="));
      found.body = copy_of(take_until(tokens, ";"));
    } else if (accept(tokens, "static_assert")) {
      found.kind = Declared::assertion;
      found.body = expect(tokens, "(").inner;
    } else if (accept(tokens, "struct") || accept(tokens, "namespace")) {
      read_structure(tokens, found);
    } else if (const auto length = function_length(tokens); length > 0) {
      read_function(tokens.first(length), found);
      tokens = tokens.subspan(length);
    } else {
      const auto statement = take_until(tokens, ";");
      if (std::ranges::count(statement, "=", &Token::text) > 0) {
        read_constants(statement, std::move(found), all);
        continue;
      }
      // Every function gets a prototype anyway.
      if (statement.empty() || statement.back().text == "(") continue;
      found.head = copy_of(statement);
    }
    all.push_back(std::move(found));
  }
  return all;
}

}  // namespace headrace::codegen
