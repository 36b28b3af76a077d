#include "functions/registry/registry.hpp"

#include <algorithm>

#include "functions/builders.hpp"
#include "functions/registry/function.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/reduce.hpp"

namespace headrace::fn {

// Declares each table, and `all_tables`.
#include "generated/tables.inc"

namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> aliases{
    {{"concat", "concatenate"},
     {"permute_dims", "transpose"},
     {"amax", "max"},
     {"amin", "min"},
     {"around", "round"},
     {"asarray", "array"}}};

const Function* find_row(std::string_view name) {
  for (const auto table : all_tables()) {
    const auto row = std::ranges::find(table, name, &Function::name);
    if (row != table.end()) return &*row;
  }
  return nullptr;
}

std::string_view signature_of(const ops::Reduction& row) {
  return row.family == ops::Family::total    ? "a, axis=None, dtype=None, *, keepdims=False"
         : row.family == ops::Family::spread ? "a, axis=None, dtype=None, *, ddof=0, keepdims=False"
                                             : "a, axis=None, *, keepdims=False";
}

std::string signature_of(const ops::Function& row) {
  if (row.name == "where") return "condition, a=..., b=..., / -> any";
  return std::string("a, b, c, ").substr(0, 3 * row.arity) + '/';
}

Value call_reduction(const ops::Reduction& row, const Call& call) {
  const auto* second = call.positional.size() == 2 ? call.positional[1].as<NodePtr>() : nullptr;
  if ((row.name == "min" || row.name == "max") && second != nullptr &&
      (!is_integer((*second)->dtype) || (*second)->as<Constant>() == nullptr ||
       to_node(call.positional[0])->shape.empty())) {
    fail<ProgramError>("the second argument of {0} is an axis; {0}imum(a, b) compares two values",
                       row.name);
  }
  const Arguments args(row.name, signature_of(row), call);
  return {reduce(row.name, args.node("a"),
                 {args.axes(), args.flag("keepdims"), args.optional("ddof", to_real).value_or(0),
                  args.dtype()})};
}

std::vector<Description> all_descriptions() {
  std::vector<Description> all;
  for (const auto& name : ops::function_names()) {
    const auto& row = *ops::find_function(name);
    all.push_back({name, signature_of(row), std::string(row.summary)});
  }
  for (const auto& row : ops::reductions())
    all.push_back(
        {std::string(row.name), std::string(signature_of(row)), std::string(row.summary)});
  for (const auto table : all_tables()) {
    for (const auto& row : table)
      all.push_back({std::string(row.name), std::string(row.signature), std::string(row.summary)});
  }
  for (const auto& alias : aliases) {
    auto same = *std::ranges::find(all, alias.second, &Description::name);
    same.name = alias.first;
    all.push_back(std::move(same));
  }
  return all;
}

}  // namespace

const std::vector<Description>& descriptions() {
  static const auto all = all_descriptions();
  return all;
}

std::optional<std::string> function_named(std::string_view name) {
  for (const auto& [alias, function] : aliases) {
    if (name == alias) name = function;
  }
  const bool exists = find_row(name) != nullptr || ops::find_function(name) != nullptr ||
                      ops::find_reduction(name) != nullptr;
  return exists ? std::optional<std::string>(name) : std::nullopt;
}

Value call_function(std::string_view name, const Call& call) {
  if (const auto* row = find_row(name)) return row->call(Arguments(name, row->signature, call));
  if (const auto* row = ops::find_reduction(name)) return call_reduction(*row, call);
  if (name == "where" && call.positional.size() == 1) return call_function("nonzero", call);
  if (!call.keywords.empty())
    fail<ProgramError>("{} has no parameter '{}'", name, printable(call.keywords[0].first));
  std::vector<NodePtr> operands;
  operands.reserve(call.positional.size());
  for (const auto& value : call.positional) operands.push_back(to_node(value));
  return {ufunc(name, operands)};
}

}  // namespace headrace::fn
