#include "functions/numpy/layout.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/order.hpp"
#include "graph/alignment.hpp"
#include "graph/inputs.hpp"
#include "ops/promotion.hpp"

namespace headrace::fn {
namespace {

/// The language cuts larger integers down to this.
constexpr std::int64_t most_shift = std::int64_t{1} << 62;

/// Gives the last axes of a view of x their names, and their coordinates if they are as long.
NodePtr named_like(const NodePtr& view, const NodePtr& x) {
  if (!x->labels) return view;
  auto labels = *x->labels;
  const auto added = view->shape.size() - x->shape.size();
  for (std::size_t axis = 0; axis < x->shape.size(); ++axis) {
    if (view->shape[added + axis] != x->shape[axis]) labels.axes[axis] = labels.axes[axis].with({});
  }
  labels.axes.insert(labels.axes.begin(), added, Axis{});
  return with_labels(view, std::move(labels));
}

/// The index within an axis of this length that stands for each of `outside`.
Term folded(const Term& outside, std::int64_t length, Boundary mode) {
  if (mode == Boundary::nearest || length == 1) return within(outside, 0, length - 1);
  if (mode == Boundary::wrap) return outside % length;
  const auto period = mode == Boundary::reflect ? 2 * length : 2 * length - 2;
  const auto turn = outside % period;
  return where(turn < length, turn, (mode == Boundary::reflect ? period - 1 : period) - turn);
}

/// What continues an axis for `width` elements before its start or after its end.
NodePtr margin(const NodePtr& x, std::size_t axis, std::int64_t width, Side side, Boundary mode) {
  const auto length = x->shape[axis];
  const bool left = side == Side::left;
  if (width == 0) return slice_axis(x, axis, {0, 0});
  if (length == 0) fail<ProgramError>("axis {} is empty, so only a constant can extend it", axis);
  if (mode == Boundary::nearest) {
    auto shape = x->shape;
    shape[axis] = width;
    return broadcast(slice_axis(x, axis, left ? Slice{0, 1} : Slice{-1}), shape);
  }
  if (width >= length)
    return take_unchecked(x, folded(Term(iota(width)) + (left ? -width : length), length, mode),
                          axis);
  if (mode == Boundary::wrap) return slice_axis(x, axis, left ? Slice{-width} : Slice{0, width});
  const std::int64_t skipped = mode == Boundary::mirror ? 1 : 0;
  const auto first = left ? skipped : length - skipped - width;
  return flip(slice_axis(x, axis, {first, first + width}), static_cast<std::int64_t>(axis));
}

}  // namespace

NodePtr transpose(const NodePtr& x, const Axes& axes) {
  const auto rank = x->shape.size();
  Shape order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (axes.listed) order = *axes.listed;
  if (normal_axes(order, rank).count() != rank)
    fail<ProgramError>("the axes {} do not name each of an array's {} once", to_string(order),
                       rank);
  Selection selection(rank);
  Shape shape;
  std::vector<Axis> labels;
  for (const auto listed : order) {
    const auto axis = normal_axis(listed, rank);
    if (x->shape[axis] != 1) selection[axis] = {.step = 1, .from = shape.size()};
    shape.push_back(x->shape[axis]);
    if (x->labels) labels.push_back(x->labels->axes[axis]);
  }
  return select(as_array(x), std::move(selection), std::move(shape), std::move(labels));
}

NodePtr swapaxes(const NodePtr& x, std::int64_t first, std::int64_t second) {
  Shape order(x->shape.size());
  std::iota(order.begin(), order.end(), 0);
  const auto [a, b] =
      std::pair(normal_axis(first, order.size()), normal_axis(second, order.size()));
  std::swap(order[a], order[b]);
  return transpose(x, order);
}

NodePtr moveaxis(const NodePtr& x, const Shape& source, const Shape& destination) {
  const auto rank = x->shape.size();
  if (source.size() != destination.size())
    fail<ProgramError>("{} axes cannot be moved to {} places", source.size(), destination.size());
  const auto [moved, filled] = std::pair(normal_axes(source, rank), normal_axes(destination, rank));
  Shape order(rank);
  for (std::size_t i = 0; i < source.size(); ++i)
    order[normal_axis(destination[i], rank)] = source[i];
  for (std::size_t from = 0, to = 0; from < rank; ++from) {
    if (moved[from]) continue;
    while (filled[to]) ++to;
    order[to++] = static_cast<std::int64_t>(from);
  }
  return transpose(x, order);
}

NodePtr flip(const NodePtr& x, const Axes& axes) {
  const auto flipped = normal_axes(axes, x->shape.size());
  std::vector<Index> indices;
  for (std::size_t axis = 0; axis < x->shape.size(); ++axis)
    indices.emplace_back(Slice{.step = flipped[axis] ? -1 : 1});
  return index(as_array(x), indices);
}

NodePtr stack_along(std::vector<NodePtr> parts, std::int64_t axis, std::optional<DType> dtype) {
  for (const auto& part : parts) {
    if (part->shape != parts[0]->shape)
      fail<ProgramError>("the shapes {} and {} cannot be stacked", to_string(parts[0]->shape),
                         to_string(part->shape));
  }
  for (auto& part : parts) part = expand_dims(as_array(part), {axis});
  return concatenate(std::move(parts), axis, dtype);
}

NodePtr rotated(const NodePtr& x, std::size_t axis, std::int64_t first) {
  return concatenate({slice_axis(x, axis, {first}), slice_axis(x, axis, {0, first})}, axis);
}

NodePtr roll(const NodePtr& x, const Shape& shifts, const Axes& axes) {
  // The values move, and the coordinates stay.
  const auto labelled = [&](const NodePtr& result) {
    return x->labels ? with_labels(result, *x->labels) : result;
  };
  if (!axes.listed) return labelled(reshape(roll(reshape(as_array(x), {-1}), shifts, 0), x->shape));
  const auto& listed = *axes.listed;
  const auto count = listed.size() == 1 ? shifts.size() : listed.size();
  if (shifts.size() != count && shifts.size() != 1)
    fail<ProgramError>("{} shifts do not suit {} axes", shifts.size(), listed.size());
  auto result = as_array(x);
  for (std::size_t i = 0; i < count; ++i) {
    const auto axis = normal_axis(listed[i % listed.size()], x->shape.size());
    const auto length = std::max<std::int64_t>(1, x->shape[axis]);
    if (const auto shift = shifts[i % shifts.size()]; shift >= most_shift || shift <= -most_shift)
      fail<ProgramError>("a shift must be below 2**62");
    const auto cut = length - (shifts[i % shifts.size()] % length + length) % length;
    result = rotated(result, axis, cut);
  }
  return labelled(result);
}

NodePtr repeat(const NodePtr& x, const NodePtr& repeats, std::optional<std::int64_t> axis,
               Evaluator& evaluator) {
  if (!axis) return repeat(reshape(as_array(x), {-1}), repeats, 0, evaluator);
  const auto along = normal_axis(*axis, x->shape.size());
  const bool same_for_all = element_count(repeats->shape) == 1;
  if (is_inexact(repeats->dtype) || repeats->shape.size() > 1 ||
      (!same_for_all && repeats->shape[0] != x->shape[along]))
    fail<ProgramError>("repeats are one integer, or one for each of {} indices{}", x->shape[along],
                       raw_hint({repeats}));
  if (element_count(repeats->shape) == 0) return x;
  const auto counts = cast(repeats, DType::int64);
  const auto known = evaluator.integers(
      same_for_all ? counts
                   : stack({reduce("min", counts, {}), reduce("sum", counts, {}),
                            cast(reduce("sum", counts, {.dtype = DType::float64}), DType::int64)},
                           {3}, {}));
  if (known[0] < 0) fail<ProgramError>("an element cannot be repeated {} times", known[0]);
  check_shape({known.back()});  // As floats, the counts do not wrap around.
  if (!same_for_all)
    return take_unchecked(x,
                          minimum(searchsorted(cumsum(counts, 0, {}), iota(known[1]), Side::right),
                                  x->shape[along] - 1),
                          along);
  const auto spread = expand_dims(x, {static_cast<std::int64_t>(along) + 1});
  auto shape = spread->shape;
  shape[along + 1] = known[0];
  const auto repeated = broadcast(spread, shape);
  shape = x->shape;
  shape[along] *= known[0];
  return named_like(reshape(repeated, shape), x);
}

NodePtr tile(const NodePtr& x, Shape repeats) {
  const auto rank = std::max(repeats.size(), x->shape.size());
  repeats.insert(repeats.begin(), rank - repeats.size(), 1);
  Shape shape = x->shape;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  Shape spaced;
  Shape spread;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (repeats[axis] != 1) {
      spaced.push_back(1);
      spread.push_back(repeats[axis]);
    }
    spaced.push_back(shape[axis]);
    spread.push_back(shape[axis]);
  }
  check_shape(spread);
  std::ranges::transform(shape, repeats, shape.begin(), std::multiplies<>());
  return named_like(reshape(broadcast(reshape(as_array(x), spaced), spread), shape), x);
}

NodePtr pad(const NodePtr& x, std::vector<Padding> widths, Boundary mode, const NodePtr& values) {
  const auto rank = x->shape.size();
  if (widths.size() == 1) widths.assign(rank, Padding(widths[0]));
  if (widths.size() != rank)
    fail<ProgramError>("{} pairs of widths do not suit {} axes", widths.size(), rank);
  const auto constants = broadcast(cast(values ? values : whole_number(0), x->dtype),
                                   {static_cast<std::int64_t>(rank), 2});
  auto result = as_array(x);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto side = [&](std::int64_t width, Side which) {
      if (width < 0) fail<ProgramError>("an axis cannot be padded by {} elements", width);
      if (mode != Boundary::constant) return margin(result, axis, width, which, mode);
      auto shape = result->shape;
      shape[axis] = width;
      return broadcast(
          index(constants, {static_cast<std::int64_t>(axis), which == Side::left ? 0 : 1}), shape);
    };
    result = concatenate(
        {side(widths[axis].before, Side::left), result, side(widths[axis].after, Side::right)},
        axis);
  }
  return result;
}

NodePtr resized(const NodePtr& x, std::size_t axis, std::int64_t length) {
  if (length <= x->shape[axis]) return slice_axis(x, axis, {0, length});
  std::vector<Padding> widths(x->shape.size());
  widths[axis].after = length - x->shape[axis];
  return pad(x, widths, Boundary::constant);
}

NodePtr segments_of(NodePtr x, std::size_t axis, std::int64_t length, std::int64_t hop) {
  const auto count = (x->shape[axis] - length) / hop + 1;
  const auto layers = count == 1 ? 1 : ceil_div(length, hop);
  if (count == 1) hop = length;
  auto blocks = x->shape;
  blocks[axis] = hop;
  blocks.insert(blocks.begin() + axis, count + layers - 1);
  x = reshape(resized(x, axis, blocks[axis] * hop), blocks);
  std::vector<NodePtr> parts(layers);
  for (std::int64_t i = 0; i < layers; ++i)
    parts[i] = slice_axis(slice_axis(x, axis, {i, i + count}), axis + 1, {0, length - i * hop});
  return concatenate(parts, axis + 1);
}

}  // namespace headrace::fn
