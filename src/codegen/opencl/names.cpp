#include "codegen/opencl/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace headrace::codegen {
namespace {

constexpr int deepest_steps = 400;
constexpr std::int64_t most_steps = 2'000'000;
constexpr std::size_t longest_name = 1000;

struct BuiltIn {
  const char* name;
  const char* in_c;
  std::int64_t bytes;
};
constexpr std::array<BuiltIn, 21> built_in_types{{
    {"bool", "bool", 1},         {"i8", "char", 1},       {"i16", "short", 2},
    {"i32", "int", 4},           {"i64", "long", 8},      {"u8", "uchar", 1},
    {"u16", "ushort", 2},        {"u32", "unsigned", 4},  {"u64", "ulong", 8},
    {"f32", "float", 4},         {"f64", "double", 8},    {"char", "char", 1},
    {"short", "short", 2},       {"int", "int", 4},       {"long", "long", 8},
    {"unsigned", "unsigned", 4}, {"signed", "signed", 4}, {"size_t", "ulong", 8},
    {"float", "float", 4},       {"double", "double", 8}, {"void", "void", 0},
}};

Meaning truth(bool value) {
  return {Meaning::Kind::number, value ? "true" : "false", value ? 1 : 0};
}

Meaning whole_number(std::int64_t value) {
  return {Meaning::Kind::number, std::to_string(value), value};
}

std::int64_t number_in(const Meaning& meaning) {
  if (meaning.kind != Meaning::Kind::number) throw Untranslatable(meaning.text + " is no number");
  return meaning.number;
}

/// Another for each name and list of arguments, and never one of OpenCL's.
std::string mangled(const Scope& owner, std::string_view name,
                    const std::vector<Meaning>& arguments) {
  auto text = owner.prefix;
  for (const unsigned char letter : name) {
    text += std::isalnum(letter) != 0 || letter == '_' ? std::string(1, static_cast<char>(letter))
                                                       : fmt::format("_{:x}", letter);
  }
  for (const auto& argument : arguments) text += "__" + argument.text;
  if (text.size() > longest_name) throw Untranslatable("templates are nested too deeply");
  return arguments.empty() ? text : text + "_x";
}

}  // namespace

void Scope::add(const std::vector<Declaration>& declarations) {
  for (const auto& declaration : declarations) {
    if (declaration.name.empty()) continue;
    auto& overloads = members[declaration.name];
    const auto is_same_function = [&](const Declaration* other) {
      return declaration.kind == Declaration::Kind::function &&
             other->parameters == declaration.parameters &&
             text_of(other->arguments) == text_of(declaration.arguments);
    };
    // The dialect's own version of a function comes first, and stands.
    if (outer != nullptr || std::ranges::none_of(overloads, is_same_function))
      overloads.push_back(&declaration);
  }
}

Names::Step::Step(Names& names) : names_(names) {
  if (names.depth_ >= deepest_steps || ++names.steps_ > most_steps)
    throw Untranslatable("it is too large, or nested too deeply");
  ++names.depth_;
}

Names::Names(bool has_doubles) : scopes_{{.prefix = "hr_"}} {
  for (const auto& type : built_in_types)
    global().bound[type.name] = {Meaning::Kind::type, type.in_c, type.bytes};
  global().bound["has_doubles"] = truth(has_doubles);
}

Scope& Names::inside(Scope& outer, const std::vector<std::string>& parameters,
                     const std::vector<Meaning>& arguments) {
  if (parameters.size() != arguments.size())
    throw Untranslatable("a template has the wrong number of arguments");
  auto& scope = scopes_.emplace_back(Scope{&outer});
  for (std::size_t i = 0; i < parameters.size(); ++i) scope.bound[parameters[i]] = arguments[i];
  return scope;
}

std::optional<Meaning> Names::resolve(TokenSpan& rest, Scope& scope) {
  const Step step(*this);
  std::optional<Meaning> found;
  for (auto* among = &scope; among != nullptr && !found; among = among->outer)
    found = find(rest, *among, scope);
  while (found && found->kind == Meaning::Kind::type && found->scope != nullptr &&
         accept(rest, "::")) {
    const auto owner = *found;
    found = find(rest, *owner.scope, scope);
    if (!found) throw Untranslatable(owner.text + " lacks a member");
  }
  return found;
}

std::optional<Meaning> Names::find(TokenSpan& rest, Scope& among, Scope& scope) {
  if (rest.empty()) return std::nullopt;
  const auto& name = rest[0].text;
  if (const auto known = among.bound.find(name); known != among.bound.end()) {
    take(rest);
    return known->second;
  }
  const auto member = among.members.find(name);
  if (member == among.members.end())
    return among.base != nullptr ? find(rest, *among.base, scope) : std::nullopt;
  take(rest);
  const bool is_template = std::ranges::any_of(
      member->second, [](const Declaration* each) { return !each->parameters.empty(); });
  auto arguments = is_template && starts_with(rest, "<") ? template_arguments(rest, scope)
                                                         : std::vector<Meaning>();
  // These two rest on specialisations.
  if (&among == &global() && name == "same" && arguments.size() == 2)
    return truth(arguments[0].text == arguments[1].text);
  if (&among == &global() && name == "If" && arguments.size() == 3)
    return arguments[number_in(arguments[0]) != 0 ? 1 : 2];
  return instance_of(member->second, among, std::move(arguments));
}

Meaning Names::instance_of(const std::vector<const Declaration*>& declarations, Scope& owner,
                           std::vector<Meaning> arguments) {
  using Kind = Declaration::Kind;
  const auto& first = *declarations[0];
  const auto name = mangled(owner, first.name, arguments);
  if (std::ranges::all_of(declarations, [](auto* each) { return each->kind == Kind::function; }))
    return {Meaning::Kind::function, name, 0, &owner, declarations, std::move(arguments)};
  if (declarations.size() > 1) throw Untranslatable(first.name + " is declared more than once");
  if (const auto known = structures_.find(name); known != structures_.end()) return known->second;
  auto& own = inside(owner, first.parameters, arguments);
  switch (first.kind) {
    case Kind::alias: return value_of(first.body, own);
    case Kind::structure: return structures_[name] = structure_of(first, own, name);
    case Kind::table: return {Meaning::Kind::table, name, 0, &own, declarations};
    default:
      if (starts_with(first.head, "bool")) return truth(number_in(value_of(first.body, own)) != 0);
      return {Meaning::Kind::constant, name, 0, &own, declarations};
  }
}

Meaning Names::structure_of(const Declaration& declaration, Scope& own, const std::string& name) {
  own.prefix = name + "__";
  own.add(declaration.members);
  if (TokenSpan base = declaration.head; !base.empty()) {
    expect(base, ":");
    own.base = value_of(base, own).scope;
  }
  for (const auto& member : declaration.members) {
    if (member.kind == Declaration::Kind::assertion && number_in(value_of(member.body, own)) == 0)
      throw Untranslatable("there is no " + name);
  }
  return {Meaning::Kind::type, name, 0, &own, {&declaration}};
}

std::vector<Meaning> Names::template_arguments(TokenSpan& rest, Scope& scope) {
  std::vector<Meaning> arguments;
  expect(rest, "<");
  do {
    arguments.push_back(expression(rest, scope));
  } while (accept(rest, ","));
  expect(rest, ">");
  return arguments;
}

Meaning Names::value_of(TokenSpan tokens, Scope& scope) {
  auto value = expression(tokens, scope);
  if (!tokens.empty()) throw Untranslatable("a constant expression has '" + tokens[0].text + "'");
  return value;
}

Meaning Names::expression(TokenSpan& rest, Scope& scope, int level) {
  if (level == 3) return operand(rest, scope);
  auto left = expression(rest, scope, level + 1);
  while (level == 2 ? starts_with(rest, "==") || starts_with(rest, "!=")
                    : starts_with(rest, level == 0 ? "||" : "&&")) {
    const bool is_equality = take(rest).text == "==";
    const auto a = number_in(left);
    const auto b = number_in(expression(rest, scope, level + 1));
    left = truth(level == 0   ? a != 0 || b != 0
                 : level == 1 ? a != 0 && b != 0
                              : (a == b) == is_equality);
  }
  return left;
}

Meaning Names::operand(TokenSpan& rest, Scope& scope) {
  const Step step(*this);
  accept(rest, "typename");
  if (const auto found = resolve(rest, scope)) {
    if (found->kind == Meaning::Kind::constant)
      return value_of(found->declarations[0]->body, *found->scope);
    if (found->kind == Meaning::Kind::type || found->kind == Meaning::Kind::number) return *found;
    throw Untranslatable(found->text + " is not constant");
  }
  const auto& token = take(rest);
  if (token.text == "!") return truth(number_in(operand(rest, scope)) == 0);
  if (token.text == "(") return value_of(token.inner, scope);
  if (token.is_any_of({"true", "false"})) return truth(token.text == "true");
  if (token.text == "sizeof") {
    const auto type = value_of(expect(rest, "(").inner, scope);
    if (type.kind == Meaning::Kind::type && type.scope == nullptr) return whole_number(type.number);
    throw Untranslatable("the size of " + type.text + " is not known here");
  }
  std::int64_t value = 0;
  std::from_chars(token.text.data(), token.text.data() + token.text.size(), value);
  if (std::to_string(value) != token.text) throw Untranslatable(token.text + " is not constant");
  return whole_number(value);
}

}  // namespace headrace::codegen
