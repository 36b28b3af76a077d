#include <headrace/dynamic.hpp>

#include "core/errors.hpp"
#include "core/overloaded.hpp"
#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "functions/linalg/products.hpp"
#include "graph/build/operators.hpp"
#include "graph/units.hpp"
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
                                 if (sequence.fields == fn::range_fields())
                                   return fn::range_of(items);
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
  if ((name == "sel" || name == "isel") && values.size() == 1)
    return parse::invoke(parse::attribute(values[0], name), {{}, call.keywords, call.evaluator});
  if (name == "computed" && values.size() == 1) {
    const auto x = graph::as_array(to_node(values[0]));
    return parse::Value{graph::with_axes(call.evaluator->store(x), *x, axes_of(*x), units_of(*x))};
  }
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
  const fn::Evaluator::InCharge in_charge(evaluator);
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

namespace headrace {
namespace {

std::map<std::string, dynamic::Value> given_among(
    const std::map<std::string, Argument>& arguments) {
  std::map<std::string, dynamic::Value> given;
  for (const auto& [parameter, argument] : arguments) {
    if (argument.value) given.emplace(parameter, *argument.value);
  }
  return given;
}

void add_arrays(const dynamic::Value& value, std::vector<Array>& arrays) {
  const auto* tuple = std::get_if<dynamic::Sequence>(&value.held);
  if (tuple == nullptr) return arrays.push_back(std::get<Array>(value.held));
  for (const auto& item : tuple->items) add_arrays(item, arrays);
}

}  // namespace

Argument slice(const Argument& start, const Argument& stop, const Argument& step) {
  Argument range{start, stop, step};
  std::get<dynamic::Sequence>(range.value.value().held).fields = fn::range_fields();
  return range;
}

Array Array::sel(const std::map<std::string, Argument>& labels) const {
  return std::get<Array>(dynamic::call("sel", {{*this}}, given_among(labels)).held);
}

Array Array::isel(const std::map<std::string, Argument>& indices) const {
  return std::get<Array>(dynamic::call("isel", {{*this}}, given_among(indices)).held);
}

std::vector<Array> call_function(std::string_view name,
                                 const std::map<std::string, Argument>& arguments) {
  std::vector<Array> arrays;
  add_arrays(dynamic::call(name, {}, given_among(arguments)), arrays);
  return arrays;
}

}  // namespace headrace
