// The half of the translator that goes through statements. definitions.cpp has the other.
#include <algorithm>

#include "codegen/opencl/corrections.hpp"
#include "codegen/opencl/translator.hpp"

namespace headrace::codegen {
namespace {

/// A variable's or a field's name, unless OpenCL keeps that for itself.
Token unreserved(const Token& name) {
  const bool is_reserved = name.is_any_of(
      {"constant", "generic", "global", "half", "kernel", "local", "pipe", "quad", "read_only",
       "read_write", "restrict", "uchar", "uint", "ulong", "ushort", "write_only"});
  return {is_reserved ? name.text + "_" : name.text};
}

/// The words of C that mean the same in C++, other than types.
bool is_common_keyword(const Token& word) {
  return word.is_any_of({"break", "case", "const", "continue", "default", "do", "else", "false",
                         "for", "if", "return", "sizeof", "switch", "true", "while"});
}

/// Whether a name that comes next is being declared.
bool ends_with_type(TokenSpan out) {
  if (out.size() > 1 && out.back().text == "*") out = out.first(out.size() - 1);
  return !out.empty() && out.back().is_type;
}

/// Removes one statement.
TokenSpan take_statement(TokenSpan& rest) {
  const auto all = rest;
  if (accept(rest, "if")) {
    do {
      accept(rest, "constexpr");
      expect(rest, "(");
      if (starts_with(rest, "if")) throw Untranslatable("an `if` in another needs braces");
      take_statement(rest);
      if (!accept(rest, "else")) return all.first(all.size() - rest.size());
    } while (accept(rest, "if"));
  }
  if (!rest.empty() && rest[0].is_any_of({"for", "while", "do", "switch", "HR_UNROLLED"}))
    throw Untranslatable("a loop under `if constexpr` needs braces");
  if (!accept(rest, "{")) take_until(rest, ";");
  return all.first(all.size() - rest.size());
}

}  // namespace

std::string Translator::translate(std::string_view statements) {
  return text_of(code(tokens_of(statements), names_.inside(names_.global())));
}

Tokens Translator::code(TokenSpan rest, Scope& scope) {
  const Names::Step step(names_);
  Tokens out;
  while (!rest.empty()) add_next(rest, scope, out);
  return out;
}

void Translator::add_next(TokenSpan& rest, Scope& scope, Tokens& out) {
  if (rest[0].is_name()) {
    if (!add_keyword(rest, scope, out)) add_name(rest, scope, out);
    return;
  }
  const auto* token = &take(rest);
  if (token->is_group()) {
    out.push_back(
        {token->text, code(token->inner, token->text == "{" ? names_.inside(scope) : scope)});
  } else if (token->is_number()) {
    out.push_back(number(*token, scope));
  } else if (token->text == "::" && !is_users(scope)) {
    out.push_back({take(rest).text});  // One of OpenCL's own functions.
  } else if (token->is_any_of({".", "->"})) {
    out.insert(out.end(), {*token, unreserved(take(rest))});
  } else {
    out.push_back({token->text});
    while (token->is_joined) {
      token = &take(rest);
      out.back().text += token->text;
    }
  }
}

bool Translator::add_keyword(TokenSpan& rest, Scope& scope, Tokens& out) {
  auto after = rest.subspan(1);
  const auto& word = rest[0];
  if (word.text == "if" && accept(after, "constexpr")) {
    const bool holds = names_.value_of(expect(after, "(").inner, scope).number != 0;
    if (starts_with(after, "if")) throw Untranslatable("an `if` in another needs braces");
    const auto first = take_statement(after);
    const auto second = accept(after, "else") ? take_statement(after) : TokenSpan();
    out.push_back({"{", code(holds ? first : second, names_.inside(scope))});
  } else if (word.text == "using") {
    const auto& name = take(after).text;
    expect(after, "=");
    scope.bound[name] = names_.value_of(take_until(after, ";"), scope);
  } else if (word.text == "static_assert") {
    if (names_.value_of(expect(after, "(").inner, scope).number == 0)
      throw Untranslatable("an assertion fails");
  } else if (word.is_any_of({"static_cast", "reinterpret_cast"})) {
    expect(after, "<");
    Tokens type;
    while (!accept(after, ">")) {
      if (after.empty()) throw Untranslatable("a cast does not end");
      add_next(after, scope, type);
    }
    out.push_back(converted(std::move(type), expect(after, "("), scope));
  } else if (word.text == "return" && starts_with(after, "{")) {
    out.push_back({word.text});
    out.push_back(
        converted({declared(names_.value_of(tokens_of("hr_result"), scope))}, take(after), scope));
  } else if (word.is_any_of({"long", "double"}) && !after.empty() &&
             after[0].text == (word.text == "long" ? "double" : "long")) {
    throw Untranslatable("it needs long double");
  } else if (word.text == "constexpr") {
    out.push_back({"const"});
  } else if (word.text == "auto") {
    out.push_back({.text = "__auto_type", .is_type = true});
  } else if (word.text != "typename" && !(word.text == "long" && starts_with(after, "long"))) {
    return false;
  }
  rest = after;
  return true;
}

/// A user's get a prefix, so that no name of theirs can reach a function or a macro of OpenCL.
Token Translator::variable(const Token& name, const Scope& scope) const {
  return is_users(scope) ? Token{"u_" + name.text} : unreserved(name);
}

void Translator::add_name(TokenSpan& rest, Scope& scope, Tokens& out) {
  if (is_common_keyword(rest[0])) return out.push_back({take(rest).text});
  if (ends_with_type(out) && !rest[0].is_any_of({"char", "short", "int", "long", "unsigned"}))
    scope.bound[rest[0].text] = {Meaning::Kind::variable, variable(rest[0], scope).text};
  const auto found = names_.resolve(rest, scope);
  if (!found) {
    if (is_users(scope)) {
      // It can only be a further variable of a declaration.
      if (out.empty() || out.back().text != ",") throw Untranslatable(rest[0].text + " is unknown");
      scope.bound[rest[0].text] = {Meaning::Kind::variable, variable(rest[0], scope).text};
    }
    return out.push_back(variable(take(rest), scope));
  }
  switch (found->kind) {
    case Meaning::Kind::type:
      if (starts_with(rest, "(") || starts_with(rest, "{"))
        return out.push_back(converted({declared(*found)}, take(rest), scope));
      return out.push_back(declared(*found));
    case Meaning::Kind::constant: {
      const auto& constant = *found->declarations[0];
      return out.push_back(
          converted(code(constant.head, *found->scope), {"(", constant.body}, *found->scope));
    }
    case Meaning::Kind::function:
      define(*found);
      out.push_back({found->text});
      return out.push_back(call_arguments(*found, expect(rest, "("), scope));
    case Meaning::Kind::table: declare_table(*found); return out.push_back({found->text});
    case Meaning::Kind::reference: return out.push_back({"(", {{"*"}, {found->text}}});
    default: out.push_back({found->text});
  }
}

/// OpenCL's `long` has 64 bits, and its `long long` 128.
Token Translator::number(const Token& literal, const Scope& scope) const {
  auto text = literal.text;
  std::erase(text, '\'');
  for (const auto* twice : {"LL", "ll"}) {
    if (const auto at = text.find(twice); at != std::string::npos) text.erase(at, 1);
  }
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const bool is_double = text.find_first_of(is_hexadecimal ? "pP" : ".eE") != std::string::npos &&
                         !text.ends_with('f') && !text.ends_with('F');
  if (is_double && (text.ends_with('l') || text.ends_with('L')))
    throw Untranslatable("it needs long double");
  if (!is_double || options_.has_doubles) return {text};
  if (is_users(scope)) throw Untranslatable("it needs double precision");
  return {text + 'F'};
}

/// `T(x)` or `T{x, y}`.
Token Translator::converted(Tokens type, const Token& group, Scope& scope) {
  // A number that is rounded at once needs no double precision, even in a user's text.
  const bool is_literal = group.inner.size() == 1 && group.inner[0].is_number();
  Token value{group.text, code(group.inner, is_literal ? names_.global() : scope)};
  if (value.inner.empty()) value = {"{", {{"0"}}};
  Token cast{"(", {{"(", std::move(type)}}};
  cast.inner.push_back(std::move(value));
  return cast;
}

/// A reference is passed as an address.
Token Translator::call_arguments(const Meaning& function, const Token& group, Scope& scope) {
  const auto given = code(group.inner, scope);
  const auto& first = *function.declarations[0];
  const bool is_chosen_by_types =
      function.declarations.size() > 1 || function.arguments.size() < first.parameters.size();
  if (is_chosen_by_types && is_users(*function.scope)) require_same_type(given);
  TokenSpan declared = first.arguments;
  Token passed{"("};
  for (TokenSpan rest = given; !rest.empty();) {
    const auto argument = take_until(rest, ",");
    if (std::ranges::count(take_until(declared, ","), "&", &Token::text) > 0) {
      passed.inner.insert(passed.inner.end(), {{"&"}, {"(", {argument.begin(), argument.end()}}});
    } else {
      passed.inner.insert(passed.inner.end(), argument.begin(), argument.end());
    }
    if (!rest.empty()) passed.inner.push_back({","});
  }
  return passed;
}

Tokens Translator::parameters(TokenSpan rest, Scope& scope) {
  Tokens all;
  for (int number = 0; !rest.empty(); ++number) {
    auto parameter = take_until(rest, ",");
    const bool is_reference = std::ranges::count(parameter, "&", &Token::text) > 0;
    auto out = code(take_until(parameter, "&"), scope);
    if (is_reference) out.push_back({"*"});
    if (!parameter.empty()) {
      out.push_back(variable(parameter[0], scope));
      scope.bound[parameter[0].text] = {Meaning::Kind::reference, out.back().text};
    }
    if (ends_with_type(out)) out.push_back({"unused" + std::to_string(number)});
    if (number > 0) all.push_back({","});
    std::ranges::move(out, std::back_inserter(all));
  }
  return all;
}

}  // namespace headrace::codegen
