#include "graph/alignment.hpp"

#include <cfloat>

#include "core/cf/calendar.hpp"
#include "core/cf/time_units.hpp"
#include "core/errors.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/reduce.hpp"
#include "graph/build/term.hpp"
#include "graph/build/views.hpp"

namespace headrace::graph {
namespace {

/// Null if it meets any axis of its length.
const Axis* label_of(AxisOf axis) {
  const auto& labels = axis.array->labels;
  if (!labels || axis.array->shape[axis.number] <= 1) return nullptr;
  const auto& label = labels->axes[axis.number];
  return label.name.empty() || label.by_position ? nullptr : &label;
}

bool share_any(const std::set<DatasetId>& a, const std::set<DatasetId>& b) {
  return std::ranges::any_of(a, [&](const auto& id) { return b.contains(id); });
}

/// Whether neither is a slice of the other's coordinate.
bool are_strangers(const Axis* a, const Axis* b) {
  return a != nullptr && b != nullptr && !share_any(a->origins, b->origins) &&
         !share_any(a->scales, b->scales);
}

/// A coordinate, and how finely it was stored.
struct Coordinate {
  explicit Coordinate(const NodePtr& node) : values(without_labels(node)) {
    const auto description = description_of(*node);
    if (!description) return;
    units = text_of(description->attributes, "units");
    calendar = calendar_name(text_of(description->attributes, "calendar"));
    if (const auto& raw = description->raw; raw && is_integer(raw->dtype)) {
      const Packing packing(attributes_of(*raw), raw->dtype);
      if (packing.scale != 1) step = std::abs(packing.scale);
    }
  }

  NodePtr values;
  std::string units;
  std::string calendar;
  double step = 0;  ///< Between its packed values.
};

bool is_coarse(DType dtype) { return dtype == DType::float16 || dtype == DType::float32; }

/// Whether each value is equal, at the precision of a, which is no finer than that of b.
Term equalities(const Coordinate& a, const Coordinate& b) {
  Term theirs = b.values;
  double shift = 0;
  double step = b.step;
  if (is_time_units(a.units) && is_time_units(b.units) &&
      (a.units != b.units || a.calendar != b.calendar)) {
    if (!count_alike(a.calendar, b.calendar)) return as_array(number(false));
    const auto to = parse_time_units(a.units, a.calendar);
    const auto from = parse_time_units(b.units, b.calendar);
    const auto factor = static_cast<double>(from.unit / to.unit);
    shift = static_cast<double>(static_cast<long double>(from.epoch - to.epoch) / to.unit);
    if (factor != 1 || shift != 0) theirs = theirs.as(DType::float64) * factor + shift;
    step *= factor;
  }
  const Term ours = a.values;
  if (!is_inexact(ours->dtype) && !is_inexact(theirs->dtype)) return equal(ours, theirs);
  if (is_coarse(ours->dtype) && !is_complex(theirs->dtype)) theirs = theirs.as(ours->dtype);
  // Doubles that were worked out in two ways differ in their last bits, and those of `arange` drift
  // by a tiny share of their spacing.
  const auto size = [](const Term& x) { return Term(ufunc("abs", {x})); };
  const Term wide = ours + as_array(number(0.0));
  const Term largest = reduce("nanmax", size(wide), {});
  const auto spacing = (largest - reduce("nanmin", size(wide), {})) / element_count(ours->shape);
  const auto slack =
      (largest + std::abs(shift)) * (2 * DBL_EPSILON) + spacing * 1e-8 + std::max(a.step, step) / 2;
  return equal(ours, theirs) | (size(wide - theirs) < slack) | (is_nan(ours) & is_nan(theirs));
}

/// The first index at which their coordinates differ, if there is one.
std::optional<std::int64_t> first_difference(const Axis& a, const Axis& b) {
  if (a.texts && b.texts) {
    const auto at = std::ranges::mismatch(*a.texts, *b.texts).in1;
    return at == a.texts->end() ? std::nullopt : std::optional(at - a.texts->begin());
  }
  if (a.texts || b.texts) return 0;
  // What an estimated mask keeps is not known.
  const auto is_guard = [](const NodePtr& node) { return node->as<Guard>() != nullptr; };
  if (std::ranges::any_of(in_dependency_order({a.coordinate, b.coordinate}), is_guard))
    return std::nullopt;
  const auto& [ours, theirs] = std::tie(a.coordinate->dtype, b.coordinate->dtype);
  const bool swapped = is_coarse(theirs) && (!is_coarse(ours) || width(theirs) < width(ours));
  try {
    const auto equal = equalities(Coordinate(swapped ? b.coordinate : a.coordinate),
                                  Coordinate(swapped ? a.coordinate : b.coordinate));
    const auto value_of = [&](std::string_view reduction) {
      return known_values(a.compute(reduce(reduction, equal, {})))->at(0);
    };
    if (std::get<bool>(value_of("all"))) return std::nullopt;
    return static_cast<std::int64_t>(std::get<ops::Integer>(value_of("argmin")));
  } catch (const InputError& error) {
    fail<InputError>("the coordinates {} and {} cannot be compared: {}; x.values drops the labels",
                     printable(a.name), printable(b.name), error.what());
  }
}

/// Such as "axis 0 of (lat, lon), with the values 90, 89.75, ..., -90 degrees_north".
/// It also shows the value at `notable`.
std::string in_words(AxisOf axis, std::int64_t notable) {
  std::vector<std::string> names;
  for (const auto& each : axis.array->labels->axes)
    names.push_back(each.name.empty() ? "_" : each.name);
  const auto& label = *label_of(axis);
  auto words =
      fmt::format("{}, axis {} of ({})", printable(label.name), axis.number, listed(names));
  if (!label.has_values()) return words;
  const auto length = axis.array->shape[axis.number];
  std::vector<std::string> values;
  std::int64_t next = 0;
  for (const std::int64_t at : std::set<std::int64_t>{0, 1, notable, length - 1}) {
    if (at > std::exchange(next, at + 1)) values.emplace_back("...");
    values.push_back(
        label.texts
            ? (*label.texts)[at]
            : ops::to_text(known_values(label.compute(index(label.coordinate, {at})))->at(0)));
  }
  words += fmt::format(": [{}]", listed(values));
  if (label.texts) return words;
  const Coordinate coordinate(label.coordinate);
  if (!coordinate.units.empty()) words += ' ' + printable(coordinate.units);
  if (is_time_units(coordinate.units))
    words += fmt::format(" ({})", printable(coordinate.calendar));
  return words;
}

[[noreturn]] void refuse_meeting(AxisOf a, AxisOf b, std::string_view cause,
                                 std::int64_t notable = 0) {
  fail<ProgramError>(
      "two axes meet {}:\n  {}\n  {}\nFlip, slice or transpose one array to match, or add an axis "
      "as "
      "in w[:, None]. To meet by position all the same, write x.values",
      cause, in_words(a, notable), in_words(b, notable));
}

/// Headrace and netCDF make these up for axes that have no name.
bool is_made_up(std::string_view name) {
  if (name.starts_with("phony_")) name.remove_prefix(6);
  return name.starts_with("dim_") && name.find_first_not_of("0123456789_", 4) == name.npos;
}

bool names_another_axis(const std::string& name, AxisOf other) {
  return !is_made_up(name) && std::ranges::count(other.array->labels->axes, name, &Axis::name) != 0;
}

}  // namespace

void require_equal_coordinates(AxisOf a, AxisOf b) {
  const auto [ours, theirs] = std::pair(label_of(a), label_of(b));
  if (!are_strangers(ours, theirs) || !ours->has_values() || !theirs->has_values() ||
      a.array->shape[a.number] != b.array->shape[b.number])
    return;
  if (const auto at = first_difference(*ours, *theirs))
    refuse_meeting(a, b, fmt::format("whose coordinates differ, first at index {}", *at), *at);
}

void require_agreement(AxisOf a, AxisOf b) {
  const auto [ours, theirs] = std::pair(label_of(a), label_of(b));
  // An array may meet its own transpose.
  if (ours == nullptr || theirs == nullptr || ours->origins == theirs->origins ||
      share_any(ours->scales, theirs->scales))
    return;
  if (ours->name != theirs->name && !is_made_up(ours->name) && !is_made_up(theirs->name) &&
      (names_another_axis(ours->name, b) || names_another_axis(theirs->name, a)))
    refuse_meeting(a, b, "whose names belong to different axes");
  require_equal_coordinates(a, b);
}

void require_aligned(const std::vector<NodePtr>& operands, AxisSet apart) {
  std::size_t rank = 0;
  for (const auto& operand : operands) rank = std::max(rank, operand->shape.size());
  for (std::size_t axis = 0; axis < rank; ++axis) {
    // Each is held against the first that has a name, and the first that has a coordinate.
    std::vector<AxisOf> firsts;
    for (const auto& operand : operands) {
      if (apart[axis] || axis + operand->shape.size() < rank) continue;
      const AxisOf own{operand, axis + operand->shape.size() - rank};
      if (label_of(own) == nullptr) continue;
      for (const auto& first : firsts) require_agreement(first, own);
      if (firsts.empty() || (label_of(own)->has_values() && !label_of(firsts.back())->has_values()))
        firsts.push_back(own);
    }
  }
}

}  // namespace headrace::graph
