// The half of the translator that defines what statements need. statements.cpp has the other.
#include <fmt/format.h>

#include <algorithm>

#include "codegen/opencl/corrections.hpp"
#include "codegen/opencl/operators.hpp"
#include "codegen/opencl/translator.hpp"

namespace headrace::codegen {
namespace {

bool is_among(std::span<const Declaration> all, const Declaration& one) {
  return std::ranges::any_of(all, [&](const Declaration& each) { return &each == &one; });
}

}  // namespace

Translator::Translator(Options options, const std::vector<Declaration>& own,
                       std::initializer_list<const std::vector<Declaration>*> others,
                       const std::vector<Declaration>& users)
    : options_(options), names_(options.has_doubles), own_(own), users_(users) {
  auto& global = names_.global();
  global.add(own);
  for (const auto* declarations : others) global.add(*declarations);
  global.add(users);
  std::string types = "bool, i8, i16, i32, i64, u8, u16, u32, u64, f32";
  if (options.has_doubles) types += ", f64";
  if (options.has_complex) types += options.has_doubles ? ", c64, c128" : ", c64";
  const auto listed = tokens_of(types);
  for (TokenSpan rest = listed; !rest.empty();)
    deducible_.push_back(names_.value_of(take_until(rest, ","), global));
}

bool Translator::is_users(const Scope& scope) const {
  const auto* space = &scope;
  while (space->outer != nullptr && space->outer->outer != nullptr) space = space->outer;
  return std::ranges::any_of(
      users_, [&](const Declaration& user) { return space->prefix == "hr_" + user.name + "__"; });
}

Token Translator::declared(const Meaning& type) {
  if (type.text == "double" && !options_.has_doubles)
    throw Untranslatable("it needs double precision");
  if (type.scope == nullptr || declared_.contains(type.text))
    return {.text = type.text, .is_type = true};
  const auto& structure = *type.declarations[0];
  if (structure.name == "Complex" && !options_.has_complex)
    throw Untranslatable("it has no complex numbers");
  if (type.scope->base != nullptr) throw Untranslatable("an object has a base");
  std::string fields;
  for (const auto& member : structure.members) {
    if (member.kind == Declaration::Kind::field)
      fields += text_of(code(member.head, names_.inside(*type.scope))) + "; ";
  }
  const auto alignment =
      structure.arguments.empty()
          ? ""
          : fmt::format("__attribute__((aligned({}))) ",
                        names_.value_of(structure.arguments, *type.scope).number);
  types_ += fmt::format("typedef struct {}{{ {}}} {};\n", alignment, fields, type.text);
  declared_.insert(type.text);
  return {.text = type.text, .is_type = true};
}

void Translator::declare_table(const Meaning& table) {
  if (declared_.contains(table.text)) return;
  const auto text = [&](TokenSpan tokens) { return text_of(code(tokens, *table.scope)); };
  const auto& declaration = *table.declarations[0];
  types_ += fmt::format("__constant {}{} {}= {};\n", text(declaration.head), table.text,
                        text(declaration.arguments), text(declaration.body));
  declared_.insert(table.text);
}

void Translator::define(const Meaning& function) {
  if (const auto failure = failures_.find(function.text); failure != failures_.end())
    throw Untranslatable(failure->second);
  // Ours only call their other overloads.
  if (under_way_.contains(function.text) && is_users(*function.scope))
    throw Untranslatable("a function calls itself");
  if (!declared_.insert(function.text).second) return;
  under_way_.insert(function.text);
  try {
    int count = 0;
    for (const auto* declaration : function.declarations) {
      if (function.arguments.size() <= declaration->parameters.size())
        count += define_each(function, *declaration, function.arguments);
    }
    if (count == 0) throw Untranslatable("there is no " + function.text + " for this device");
  } catch (const Untranslatable& failure) {
    failures_[function.text] = failure.what();
    throw;
  }
  under_way_.erase(function.text);
}

/// It does not know the types of a call's arguments. So it makes the template for every type, as
/// overloads of one name, and the compiler picks.
int Translator::define_each(const Meaning& function, const Declaration& declaration,
                            std::vector<Meaning> arguments) {
  const Names::Step step(names_);
  if (arguments.size() == declaration.parameters.size()) {
    auto& scope = names_.inside(*function.scope, declaration.parameters, arguments);
    return define_one(function, declaration, scope) ? 1 : 0;
  }
  int count = 0;
  arguments.emplace_back();
  for (const auto& type : deducible_) {
    arguments.back() = type;
    count += define_each(function, declaration, arguments);
  }
  return count;
}

bool Translator::define_one(const Meaning& function, const Declaration& declaration, Scope& scope) {
  if (TokenSpan body = declaration.body; accept(body, "static_assert")) {
    if (names_.value_of(expect(body, "(").inner, scope).number == 0) return false;
  }
  const bool users = is_users(scope);
  std::string head;
  try {
    // Passing the launch's arguments by address would keep them out of registers.
    const bool has_reference = std::ranges::count(declaration.arguments, "&", &Token::text) > 0;
    const auto result = text_of(code(declaration.head, scope));
    head = fmt::format(
        "static __attribute__((overloadable{})) {}{}({})", has_reference ? ", always_inline" : "",
        result, function.text,
        declaration.arguments.empty() ? "void" : text_of(parameters(declaration.arguments, scope)));
  } catch (const Untranslatable&) {
    // As in C++, a signature that cannot be formed only rules out that overload.
    const bool is_only = function.declarations.size() == 1 &&
                         function.arguments.size() == declaration.parameters.size();
    if (users || is_only) throw;
    return false;
  }
  const Declaration result{Declaration::Kind::alias, "hr_result", {}, {}, {}, declaration.head};
  scope.members[result.name] = {&result};
  auto body = code(declaration.body, names_.inside(scope));
  scope.members.erase(result.name);
  if (users) require_same_types(body);
  if (users || (options_.has_complex && !is_among(own_, declaration)))
    body = with_calls(body, [&](const std::string& sign) { return operator_name(sign, users); });
  copy_arguments(body);
  prototypes_ += head + ";\n";
  functions_ += fmt::format("{} {{\n{}}}\n", head, text_of(body));
  return true;
}

/// Complex numbers need all the operators, and a user's integers the two that could divide by 0.
std::string Translator::operator_name(const std::string& sign, bool is_users) {
  const bool divides = sign == "/" || sign == "%";
  if (!(is_users && divides) && (!options_.has_complex || sign == "%")) return {};
  const Tokens name{{"operator" + sign}};
  TokenSpan rest = name;
  const auto function = names_.resolve(rest, names_.global()).value();
  define(function);
  return function.text;
}

}  // namespace headrace::codegen
