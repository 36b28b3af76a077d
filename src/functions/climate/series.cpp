#include "functions/climate/series.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "functions/climate/labelled.hpp"
#include "functions/climate/order_statistics.hpp"
#include "functions/climate/periods.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/selection/groups.hpp"
#include "graph/alignment.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

constexpr std::int64_t most_times = 1 << 24;

bool holds_times(const Axis& axis) {
  return axis.coordinate && is_time_units(units_of(*axis.coordinate).units);
}

void require_real(const NodePtr& x, std::string_view function) {
  if (is_complex(x->dtype))
    fail<ProgramError>("{} takes real numbers; give it x.real, x.imag or abs(x)", function);
}

DType float_result(const NodePtr& x) { return is_inexact(x->dtype) ? x->dtype : DType::float64; }

/// In a dtype that the kernels take.
NodePtr as_floats(const NodePtr& x) {
  return cast(without_labels(x),
              float_result(x) == DType::float64 ? DType::float64 : DType::float32);
}

/// As int64 if they are whole and the old ones were integers, and else as float64.
NodePtr as_times(const std::vector<Moment>& moments, const TimeScale& scale, DType old) {
  std::vector<double> reals;
  Shape integers;
  for (const auto moment : moments) {
    const auto time = scale.time_of(moment);
    reals.push_back(static_cast<double>(time));
    if (is_integer(old) && time == std::floor(time) && std::abs(time) < 0x1p63L)
      integers.push_back(static_cast<std::int64_t>(time));
  }
  const Shape shape{std::ssize(moments)};
  return integers.size() == moments.size() ? literal(integers, shape) : literal(reals, shape);
}

NodePtr windows_along(const NodePtr& x, std::size_t axis, std::int64_t length) {
  if (x->dtype == DType::complex128)
    return complex_of(every_window(ufunc("real", {x}), axis, length),
                      every_window(ufunc("imag", {x}), axis, length));
  return every_window(x, axis, length);
}

}  // namespace

std::size_t series_axis(const NodePtr& x, std::optional<std::int64_t> axis) {
  const auto axes = axes_of(*x);
  const auto time = std::ranges::find_if(axes, holds_times);
  return normal_axis(axis.value_or(time == axes.end() ? 0 : time - axes.begin()), axes.size());
}

NodePtr rolling(std::string_view statistic, const NodePtr& x, const RollingWindow& window) {
  require_real(x, "rolling");
  if (window.length < 1 || window.length > std::int64_t{1} << 40)
    fail<ProgramError>("a window cannot have {} elements", window.length);
  if (window.least < 1 || window.least > window.length)
    fail<ProgramError>("min_periods is from 1 to the window's {}, not {}", window.length,
                       window.least);
  const auto dtype = statistic == "count" ? DType::float64 : float_result(x);
  const auto values = as_floats(x);
  auto result = values;
  if (element_count(x->shape) > 0) {
    result =
        statistic == "median" ? rolling_median(values, window)
        : statistic == "count"
            ? rolling_statistic("sum", where(is_nan(values), NAN, as_array(number(1.0))), window)
            : rolling_statistic(statistic, values, window);
  }
  return with_axes(cast(result, dtype), *x, axes_of(*x), reduced_units(statistic, *x));
}

NodePtr resample(std::string_view statistic, const NodePtr& x, std::size_t axis,
                 std::string_view frequency, bool skips_nan, Evaluator& evaluator) {
  auto axes = axes_of(*x);
  if (!holds_times(axes[axis]))
    fail<ProgramError>(
        "resample needs an axis whose coordinate has units such as 'days since 1970-01-01'; for a "
        "signal, there is resample_poly");
  const auto old = axes[axis].coordinate;
  if (old->shape[0] > most_times) fail<ProgramError>("resample takes at most {} times", most_times);
  const auto units = units_of(*old);
  const TimeScale scale(units.units, units.calendar);
  std::vector<std::optional<Moment>> times;
  const auto add = [&](const auto& numbers) {
    for (const auto number : numbers)
      times.push_back(scale.moment_of(static_cast<long double>(number)));
  };
  is_inexact(old->dtype) ? add(evaluator.reals(old, "times", most_times))
                         : add(evaluator.integers(old));
  const auto periods = periods_of(times, frequency, scale);
  const auto count = std::ssize(periods.times);

  std::vector<Moment> bounds;
  for (std::int64_t i = 0; i < 2 * count; ++i) bounds.push_back(periods.edges[(i + 1) / 2]);
  axes[axis] = axes[axis].with(like_coordinate(as_times(periods.times, scale, old->dtype), old));
  axes[axis].bounds = reshape(as_times(bounds, scale, old->dtype), {count, 2});
  // Its times are no slice of the input's.
  axes[axis].scales.clear();

  const auto labels = literal(periods.labels, {old->shape[0]});
  const GroupOptions options{word_of(axis), count, skips_nan};
  const auto result = statistic == "median"
                          ? group_quantile(x, labels, nullptr, options, {}, evaluator)
                          : group(statistic, x, labels, options, evaluator);
  return with_axes(result, *x, std::move(axes), reduced_units(statistic, *x));
}

NodePtr sliding_window_view(const NodePtr& x, const Shape& lengths, const Axes& axes) {
  Shape listed(x->shape.size());
  std::iota(listed.begin(), listed.end(), 0);
  listed = axes.listed.value_or(listed);
  if (listed.size() != lengths.size())
    fail<ProgramError>("the window {} does not suit {} axes", to_string(lengths), listed.size());
  auto result = without_labels(as_array(x));
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const auto axis = normal_axis(listed[i], x->shape.size());
    auto shape = result->shape;
    if (lengths[i] < 0 || lengths[i] > shape[axis])
      fail<ProgramError>("a window of {} does not fit in an axis of {}", lengths[i], shape[axis]);
    shape[axis] -= lengths[i] - 1;
    shape.push_back(lengths[i]);
    if (element_count(shape) == 0) {
      result = full(shape, whole_number(0), x->dtype);
    } else if (shape.size() <= 6) {
      result = windows_along(result, axis, lengths[i]);
    } else {
      const auto after = pitches(result->shape)[axis];
      result = reshape(
          windows_along(reshape(result, {-1, result->shape[axis], after}), 1, lengths[i]), shape);
    }
  }
  return result;
}

NodePtr run_length(const NodePtr& x, std::size_t axis) {
  const auto flags = cast(without_labels(x), DType::boolean);
  return with_axes_of(
      element_count(x->shape) > 0 ? carried_on(flags, axis) : cast(flags, DType::int64), *x);
}

NodePtr fill_forward(const NodePtr& x, std::size_t axis, std::optional<std::int64_t> limit) {
  require_real(x, "filling");
  if (limit.value_or(0) < 0) fail<ProgramError>("a limit cannot be {}", *limit);
  if (!is_inexact(x->dtype) || element_count(x->shape) == 0) return as_array(x);
  const auto values = as_floats(x);
  Term filled = carried_on(values, axis);
  if (limit && *limit < x->shape[axis])
    filled = where(Term(carried_on(is_nan(values), axis)) <= *limit, filled, NAN);
  return with_axes(filled.as(x->dtype), *x, axes_of(*x), units_of(*x));
}

std::array<NodePtr, 2> trend(const NodePtr& x, std::size_t axis, const NodePtr& times) {
  require_real(x, "trend");
  const auto own = axes_of(*x)[axis].coordinate;
  const auto given = times ? times : own ? own : iota(x->shape[axis]);
  if (given->shape != Shape{x->shape[axis]})
    fail<ProgramError>("the times have the shape {}, but the axis has {} elements",
                       to_string(given->shape), x->shape[axis]);
  require_real(given, "trend");
  if (times) require_agreement({x, axis}, {times, 0});
  // The sums would cancel each other if the times were far from 0.
  const Term wide = cast(without_labels(given), DType::float64);
  const Term centre = reduce("nanmean", wide, {});
  const Term t = along_axis(kept(wide - centre), axis, x->shape.size());
  const auto counts = ~(is_nan(x) | is_nan(t));
  const auto sum = [&](const Term& terms) { return Term(reduce("sum", terms, {word_of(axis)})); };
  const auto u = where(counts, t, 0);
  const auto y = where(counts, x, 0).as(DType::float64);
  const auto n = sum(counts).as(DType::float64);
  const auto [mean_u, mean_y] = std::pair(sum(u) / n, sum(y) / n);
  const auto slope =
      where(n >= 2, (sum(u * y) / n - mean_u * mean_y) / (sum(u * u) / n - mean_u * mean_u), NAN);
  const auto axes = axes_of(*NodePtr(mean_y));
  return {
      with_axes(slope.as(float_result(x)), *x, axes, {}),
      with_axes((mean_y - slope * (mean_u + centre)).as(float_result(x)), *x, axes, units_of(*x))};
}

}  // namespace headrace::fn
