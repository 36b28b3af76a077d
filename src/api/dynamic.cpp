#include <headrace/dynamic.hpp>

#include "core/errors.hpp"
#include "core/overloaded.hpp"
#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "functions/linalg/products.hpp"
#include "graph/build/operators.hpp"
#include "parse/builtins.hpp"
#include "parse/semantics.hpp"

namespace headrace::dynamic {
namespace {

parse::Value inner(const Value& value) {
  return std::visit(Overloaded{[](std::monostate) { return parse::Value{}; },
                               [](const Array& array) { return parse::Value{node_of(array)}; },
                               [](const Sequence& sequence) {
                                 std::vector<parse::Value> items(sequence.items.size());
                                 std::ranges::transform(sequence.items, items.begin(), inner);
                                 return sequence.tuple ? parse::tuple_of(std::move(items))
                                                       : parse::list_of(std::move(items));
                               },
                               [](const auto& plain) { return parse::Value{plain}; }},
                    value.held);
}

Value outer(const parse::Value& value) {
  const auto* sequence = value.as<parse::Sequence>();
  if (sequence == nullptr) return {wrap(fn::to_node(value))};
  Sequence result{{}, sequence->tuple, sequence->fields};
  std::ranges::transform(*sequence->items, std::back_inserter(result.items), outer);
  return {std::move(result)};
}

/// Nothing if the name is not that of a piece of syntax.
std::optional<parse::Value> by_syntax(std::string_view name, const parse::Call& call) {
  const auto& values = call.positional;
  const auto function = name.substr(name.find('.') + 1);
  if (name == "getitem" && values.size() == 2)
    return parse::subscript(values[0], values[1], *call.evaluator);
  if (name == "setitem" && values.size() == 3)
    return parse::assigned(values[0], values[1], values[2], *call.evaluator);
  if (name.starts_with("operator.") && values.size() == 2)
    return parse::binary(function, values[0], values[1]);
  if (name.starts_with("inplace.") && values.size() == 2)
    return parse::Value{fn::operate_in_place(function, to_node(values[0]), to_node(values[1]))};
  return std::nullopt;
}

}  // namespace

std::vector<Signature> functions() {
  std::vector<Signature> all;
  for (const auto& [name, signature, summary] : fn::descriptions())
    all.push_back({name, signature, summary});
  return all;
}

Value call(std::string_view name, const std::vector<Value>& positional,
           const std::map<std::string, Value>& keywords, const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  parse::Call given{{}, {}, &evaluator};
  std::ranges::transform(positional, std::back_inserter(given.positional), inner);
  for (const auto& [keyword, value] : keywords) given.keywords.emplace_back(keyword, inner(value));
  if (const auto result = by_syntax(name, given)) return outer(*result);
  const auto function = parse::find_builtin(name);
  if (!function)
    fail<ProgramError>("there is no function '{}'{}", printable(name), parse::advice_on(name, {}));
  return outer(parse::invoke(*function, std::move(given)));
}

}  // namespace headrace::dynamic

std::vector<headrace::Array> headrace::call_function(
    std::string_view name, const std::map<std::string, Argument>& arguments) {
  std::map<std::string, dynamic::Value> given;
  for (const auto& [parameter, argument] : arguments) {
    if (argument.value) given.emplace(parameter, *argument.value);
  }
  const auto result = dynamic::call(name, {}, given);
  const auto* tuple = std::get_if<dynamic::Sequence>(&result.held);
  std::vector<Array> arrays;
  for (const auto& item : tuple != nullptr ? tuple->items : std::vector{result})
    arrays.push_back(std::get<Array>(item.held));
  return arrays;
}
