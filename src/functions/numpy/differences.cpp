#include "functions/numpy/differences.hpp"

#include "core/errors.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "graph/alignment.hpp"

namespace headrace::fn {

NodePtr diff(const NodePtr& x, std::int64_t order, std::int64_t axis, const NodePtr& before,
             const NodePtr& after) {
  if (order < 0) fail<ProgramError>("a difference cannot be of order {}", order);
  if (order == 0) return x;
  const auto along = normal_axis(axis, x->shape.size());
  std::vector<NodePtr> parts;
  for (const auto& part : {before, x, after}) {
    if (part)
      parts.push_back(part->shape.empty()
                          ? broadcast(as_array(part), restrict_to(x->shape, ~AxisSet().set(along)))
                          : part);
  }
  auto result = concatenate(parts, axis);
  for (; order > 0 && result->shape[along] > 0; --order) {
    result = ufunc(result->dtype == DType::boolean ? "not_equal" : "subtract",
                   {slice_axis(result, along, {1}), slice_axis(result, along, {0, -1})});
  }
  return result;
}

NodePtr gradient(const NodePtr& x, const NodePtr& spacing, std::int64_t axis,
                 std::int64_t edge_order) {
  const auto along = normal_axis(axis, x->shape.size());
  const auto length = x->shape[along];
  if (edge_order != 1 && edge_order != 2)
    fail<ProgramError>("edge_order is 1 or 2, not {}", edge_order);
  if (length <= edge_order)
    fail<ProgramError>("a gradient needs {} elements along axis {}, which has {}", edge_order + 1,
                       along, length);
  const bool even = spacing->shape.empty();
  if (!even && spacing->shape != Shape{length})
    fail<ProgramError>("the spacing along axis {} is a number, or {} coordinates", along, length);
  if (!even) require_agreement({x, along}, {spacing, 0});
  const auto values = cast(x, is_inexact(x->dtype) ? x->dtype : DType::float64);
  const auto steps =
      even ? spacing
           : along_axis(diff(cast(without_labels(spacing),
                                  is_inexact(spacing->dtype) ? spacing->dtype : DType::float64),
                             1, 0),
                        along, x->shape.size());
  const auto f = [&](std::int64_t first, std::int64_t count) {
    return Term(slice_axis(values, along, {first, first + count}));
  };
  const auto h = [&](std::int64_t first, std::int64_t count) {
    return Term(even ? steps : slice_axis(steps, along, {first, first + count}));
  };
  // The slope of the parabola through three points, at the first (-1), middle (0) or last (1).
  const auto parabola = [&](std::int64_t first, std::int64_t count, int at) {
    const auto [a, b] = std::pair(h(first, count), h(first + 1, count));
    const auto [left, right] = std::pair((f(first + 1, count) - f(first, count)) / a,
                                         (f(first + 2, count) - f(first + 1, count)) / b);
    const auto bend = (right - left) / (even ? Term(2) : a + b);
    if (at == 1) return right + (even ? bend : bend * b);
    return at == 0 ? left + bend * a : left - (even ? bend : bend * a);
  };
  const auto inner = length - 2;
  Term middle = (f(2, inner) - f(0, inner)) / operate("multiply", {whole_number(2), h(0, inner)});
  // Even coordinates count as a spacing, so a NaN stays out of its own gradient.
  if (!even)
    middle =
        where(reduce("all", ufunc("equal", {steps, h(0, 1)}), {}), middle, parabola(0, inner, 0));
  auto result =
      concatenate({edge_order == 1 ? (f(1, 1) - f(0, 1)) / h(0, 1) : parabola(0, 1, -1), middle,
                   edge_order == 1 ? (f(length - 1, 1) - f(inner, 1)) / h(inner, 1)
                                   : parabola(length - 3, 1, 1)},
                  axis, values->dtype);
  return with_axes_of(result, *x);
}

NodePtr unwrap(const NodePtr& phases, std::int64_t along, const Term& period,
               const NodePtr& discontinuity) {
  const auto given = as_array(phases);
  const auto axis = normal_axis(along, given->shape.size());
  const auto dtype = common_dtype({given, period});
  const bool is_whole = !is_inexact(dtype);
  const Term p = cast(without_labels(given), is_whole ? DType::int64 : dtype);
  if (element_count(p->shape) == 0) return cast(given, dtype);
  const Term half = operate(is_whole ? "floor_divide" : "divide", {period, whole_number(2)});
  const Term step = diff(p, 1, word_of(axis), slice_axis(p, axis, {0, 1}));
  const Term turns = ufunc("floor", {(step + half) / period});
  // A step of just half a period stays as it is.
  const auto is_tie =
      equal(step - turns * period + half, 0) & (step > 0) & equal(half + half, period);
  const Term is_first = along_axis(equal(iota(p->shape[axis]), 0), axis, p->shape.size());
  const auto stays =
      is_first | (Term(ufunc("abs", {step})) < (discontinuity ? Term(discontinuity) : half));
  const Term count = cumsum(where(stays, 0, turns - is_tie), word_of(axis), DType::float64);
  const auto result = p - (is_whole ? count.as(DType::int64) : count) * period;
  return with_axes_of(narrowed(result, dtype, "add"), *given);
}

}  // namespace headrace::fn
