#include "functions/climate/labelled.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "functions/climate/lookup.hpp"
#include "functions/registry/function.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/subscript.hpp"
#include "graph/inputs.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

bool is_direction(const Axis& axis, std::string_view direction, std::string_view name) {
  const auto units = axis.coordinate ? lower_case(units_of(*axis.coordinate).units) : "";
  if (units.starts_with("degree") && (units.ends_with(direction) || units.ends_with(direction[0])))
    return units != "degree";
  const auto own = lower_case(axis.name);
  return axis.coordinate && (own == name || own == name.substr(0, 3)) &&
         (units.empty() || units.starts_with("deg"));
}

NodePtr with_axis(const NodePtr& x, std::size_t axis, Axis label) {
  auto labels = *x->labels;
  labels.axes[axis] = std::move(label);
  return with_labels(x, std::move(labels));
}

/// The axis is gone, and its one label is a scalar coordinate.
NodePtr at_index(const NodePtr& x, std::size_t axis, std::int64_t at, Evaluator& evaluator) {
  std::vector<Index> indices(axis + 1, Slice{});
  indices.back() = at;
  auto result = index(x, indices);
  const auto& label = x->labels->axes[axis];
  if (label.is_of_groups) return result;
  auto labels = *result->labels;
  const auto value = label.coordinate ? index(label.coordinate, {at}) : nullptr;
  const auto text = label.texts ? label.texts->at(at)
                                : fmt::format("{}", value ? evaluator.reals(value, "a label")[0]
                                                          : static_cast<double>(at));
  labels.scalars.push_back(
      {label.name, value, text, label.has_values(), label.sliced({at, at + 1}).place});
  return with_labels(result, std::move(labels));
}

NodePtr at_indices(const NodePtr& x, std::size_t axis, const NodePtr& indices,
                   Evaluator& evaluator) {
  const auto checked = normal_indices(without_labels(indices), x->shape[axis], axis);
  auto result = take_unchecked(x, checked, axis);
  const auto& texts = x->labels->axes[axis].texts;
  if (!texts) return result;
  auto chosen = std::make_shared<std::vector<std::string>>();
  for (const auto at : evaluator.integers(checked)) chosen->push_back(texts->at(at));
  auto label = axes_of(*result)[axis];
  label.texts = std::move(chosen);
  return with_axis(result, axis, std::move(label));
}

NodePtr in_stretches(const NodePtr& x, std::size_t axis, const Found& found, Evaluator& evaluator) {
  const auto& indices = found.indices;
  std::vector<NodePtr> parts;
  for (const auto& stretch : found.stretches) parts.push_back(slice_axis(x, axis, stretch));
  auto result = indices             ? at_indices(x, axis, indices, evaluator)
                : parts.size() == 1 ? parts[0]
                                    : concatenate(parts, axis);
  auto label = axes_of(*result)[axis];
  if (!found.west || !label.coordinate) return result;
  const Term longitudes = without_labels(label.coordinate);
  const Term turns = ufunc("floor", {(longitudes.as(DType::float64) - *found.west) / 360});
  const Term moved =
      longitudes -
      (turns * 360).as(is_inexact(longitudes->dtype) ? longitudes->dtype : DType::int64);
  label.coordinate = like_coordinate(moved, label.coordinate);
  label.scales.clear();
  return with_axis(result, axis, std::move(label));
}

Value as_range(const Slice& slice) {
  const auto end = [](std::optional<std::int64_t> at) {
    return at ? Value{whole_number(*at)} : Value{};
  };
  return range_of({end(slice.start), end(slice.stop), slice.step == 1 ? Value{} : end(slice.step)});
}

void require_keywords(const Call& call, std::string_view method) {
  if (!call.positional.empty())
    fail<ProgramError>("{0} takes the names of axes, as in x.{0}(lat=slice(30, 60))", method);
}

}  // namespace

bool is_longitude(const Axis& axis) { return is_direction(axis, "east", "longitude"); }
bool is_latitude(const Axis& axis) { return is_direction(axis, "north", "latitude"); }

NodePtr like_coordinate(const NodePtr& values, const NodePtr& coordinate) {
  Attributes attributes;
  if (description_of(*coordinate)) {
    for (const auto* name : {"axis", "calendar", "long_name", "standard_name", "units"}) {
      if (const auto found = attributes_of(*coordinate).find(name);
          found != attributes_of(*coordinate).end())
        attributes.insert(*found);
    }
  }
  return described(without_labels(values), attributes);
}

std::vector<Companion> coordinates_of(const NodePtr& x) {
  const auto axes = axes_of(*x);
  std::vector<Companion> all;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (const auto& label = axes[axis]; label.has_values())
      all.push_back(
          {.name = label.name, .axes = {axis}, .values = label.coordinate, .texts = label.texts});
  }
  std::ranges::copy_if(companions_of(x), std::back_inserter(all), [](const Companion& each) {
    return each.kind == Companion::Kind::coordinate || each.kind == Companion::Kind::nexus_axis;
  });
  for (auto& each : all) {
    if (!each.values) continue;
    auto labels = each.values->labels ? *each.values->labels : Labels();
    labels.axes.clear();
    for (const auto axis : each.axes) labels.axes.push_back(axes[axis]);
    each.values = with_labels(each.values, std::move(labels));
  }
  return all;
}

Value coordinate_table(const NodePtr& x) {
  std::vector<Value> items;
  std::vector<std::string> names;
  for (const auto& each : coordinates_of(x)) {
    names.push_back(each.name);
    std::vector<Value> texts;
    for (const auto& text : each.texts ? *each.texts : std::vector<std::string>())
      texts.push_back({text});
    items.push_back(each.values         ? Value{each.values}
                    : each.axes.empty() ? texts.at(0)
                                        : list_of(texts));
  }
  if (items.empty()) fail<ProgramError>("this array has no coordinates");
  auto table = list_of(std::move(items));
  std::get<Sequence>(table.held).fields = std::move(names);
  return table;
}

Value sel(const NodePtr& x, const Call& call) {
  require_keywords(call, "sel");
  auto keywords = call.keywords;
  bool is_nearest = false;
  std::erase_if(keywords, [&](const auto& keyword) {
    if (keyword.first != "method") return false;
    if (keyword.second.template as<None>() == nullptr)
      is_nearest = to_choice<bool>(keyword.second, {{"nearest", true}});
    return true;
  });
  auto result = x;
  for (const auto& [name, given] : keywords) {
    const auto axis = axis_named(*result, name);
    const auto wanted = given.as<Slice>() != nullptr ? as_range(*given.as<Slice>()) : given;
    const auto found =
        look_up_labels(result->labels->axes[axis], wanted, is_nearest, *call.evaluator);
    result = found.index ? at_index(result, axis, *found.index, *call.evaluator)
                         : in_stretches(result, axis, found, *call.evaluator);
  }
  return {result};
}

Value isel(const NodePtr& x, const Call& call) {
  require_keywords(call, "isel");
  auto& evaluator = *call.evaluator;
  auto result = x;
  for (const auto& [name, wanted] : call.keywords) {
    const auto axis = axis_named(*result, name);
    if (const auto* slice = wanted.as<Slice>(); slice != nullptr || is_range(wanted)) {
      result = slice_axis(result, axis, slice != nullptr ? *slice : to_slice(wanted));
      continue;
    }
    auto indices = to_node(wanted);
    if (indices->shape.size() > 1 ||
        (indices->dtype == DType::boolean && indices->shape != Shape{result->shape[axis]}))
      fail<ProgramError>("isel takes an integer, a slice, a list of integers or a mask along {}",
                         printable(name));
    if (indices->dtype == DType::boolean) indices = flatnonzero(indices, evaluator);
    result =
        !indices->shape.empty()
            ? at_indices(result, axis, indices, evaluator)
            : at_index(result, axis,
                       evaluator.integers(normal_indices(indices, result->shape[axis], axis))[0],
                       evaluator);
  }
  return {result};
}

}  // namespace headrace::fn
