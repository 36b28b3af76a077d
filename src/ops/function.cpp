#include "ops/function.hpp"

#include <algorithm>

namespace headrace::ops {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function rows[] = {
#define PLAIN Effort::plain
#define SLOW Effort::slow
#define WIDENED Effort::widened
#define SLEEF(...) Effort::routine
#define HR_SECTION(title)
#define HR_ALIAS(name, function)
#define HR_FUNCTION(name, arity, rule, kinds, vector, summary, ...)                              \
  {#name,   arity,   Rule::rule, kinds, vector, #__VA_ARGS__, std::string_view(summary).empty(), \
   nullptr, nullptr, summary},
#include "ops/functions.def"
};

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr std::pair<std::string_view, std::string_view> aliases[] = {
#define HR_SECTION(title)
#define HR_ALIAS(name, function) {#name, #function},
#define HR_FUNCTION(...)
#include "ops/functions.def"
};

}  // namespace

bool Function::takes(DType dtype) const {
  const char letter = std::string_view("biifc")[static_cast<std::size_t>(kind_of(dtype))];
  return kinds.find(letter) != std::string_view::npos;
}

DType Function::result(DType computed) const {
  if (yields_bool(rule)) return DType::boolean;
  return rule == Rule::part ? real_dtype(computed) : computed;
}

std::span<const Function> functions() { return rows; }

const Function* find_function(std::string_view name) {
  for (const auto& [alias, function] : aliases) {
    if (alias == name) name = function;
  }
  const auto* row = std::ranges::find(rows, name, &Function::name);
  return row == std::end(rows) || row->is_primitive ? nullptr : row;
}

const Function& primitive(std::string_view name) {
  return *std::ranges::find(rows, name, &Function::name);
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const auto& row : rows) {
    if (!row.is_primitive) names.emplace_back(row.name);
  }
  for (const auto& alias : aliases) names.emplace_back(alias.first);
  return names;
}

}  // namespace headrace::ops
