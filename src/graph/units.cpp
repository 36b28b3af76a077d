#include "graph/units.hpp"

#include <algorithm>

#include "core/cf/time_units.hpp"

namespace headrace::graph {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool is_one_number(const Node* node) {
  while (node->is_view()) node = node->arguments[0].get();
  return node->as<Constant>() != nullptr;
}

Units elementwise_units(const Node& node) {
  const auto& arguments = node.arguments;
  if (const auto* cast = node.as<Cast>())
    return cast->keeps_bits || node.dtype == DType::boolean ? Units() : units_of(*arguments[0]);
  const auto& function = *node.as<Apply>()->function;
  if (function.user != nullptr || function.compiled != nullptr) return {};
  const std::string_view name = function.name;
  if (name == "where") return shared_units(std::span(arguments).subspan(1));
  if (is_among(name, {"minimum", "maximum", "fmin", "fmax", "positive"}))
    return shared_units(arguments);
  if (!is_among(name, {"add", "subtract", "hypot", "abs", "fabs", "negative"})) return {};
  const auto units = units_of_spans(*arguments[0]);
  return units == units_of(*arguments.back()) ? units : Units();
}

}  // namespace

Units units_of(const Node& node) {
  if (!node.labels) return {};
  if (!node.labels->description) return node.labels->units;
  const auto& attributes = node.labels->description->attributes;
  if (attributes.contains("scale_factor") || attributes.contains("add_offset")) return {};
  return {std::string(text_of(attributes, "units")), std::string(text_of(attributes, "calendar"))};
}

Units units_of_spans(const Node& node) {
  auto units = units_of(node);
  return is_time_units(units.units) ? Units() : units;
}

Units reduced_units(std::string_view reduction, const Node& x) {
  if (is_among(reduction, {"mean", "min", "max", "median"})) return units_of(x);
  return is_among(reduction, {"sum", "std"}) ? units_of_spans(x) : Units();
}

Units shared_units(std::span<const NodePtr> parts) {
  std::optional<Units> shared;
  for (const auto& part : parts) {
    if (is_one_number(part.get())) continue;
    if (shared && *shared != units_of(*part)) return {};
    shared = units_of(*part);
  }
  return shared.value_or(Units());
}

LabelsPtr elementwise_labels(const Node& node) {
  if (std::ranges::none_of(node.arguments,
                           [](const auto& each) { return each->labels != nullptr; }))
    return nullptr;
  auto merged = merged_labels(node.arguments);
  auto units = elementwise_units(node);
  if (units.units.empty()) return merged;
  auto labels = merged ? *merged : Labels{std::vector<Axis>(node.shape.size())};
  labels.units = std::move(units);
  return std::make_shared<const Labels>(std::move(labels));
}

}  // namespace headrace::graph
