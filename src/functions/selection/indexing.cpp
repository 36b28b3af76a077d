#include "functions/selection/indexing.hpp"

#include "core/errors.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/selection/subscript.hpp"
#include "graph/alignment.hpp"

namespace headrace::fn {
namespace {

/// From this size, the rows that a mask keeps are read one by one, and the others not at all.
constexpr std::int64_t skippable_row_bytes = 4 * KiB;

/// For a result that has some of x's indices along one axis, which `pick` chooses from a
/// coordinate.
template <class Pick>
NodePtr with_picked_labels(const NodePtr& result, const NodePtr& x, std::size_t axis, Pick pick) {
  if (!x->labels) return result;
  auto labels = *x->labels;
  auto& along = labels.axes[axis];
  along = along.picked(pick);
  return with_labels(result, std::move(labels));
}

NodePtr gathered(const NodePtr& x, const NodePtr& indices, Gather how) {
  if (element_count(indices->shape) == 0) return full(indices->shape, whole_number(0), x->dtype);
  return make({.operation = std::move(how),
               .arguments = {x, cast(indices, DType::int64)},
               .dtype = x->dtype,
               .shape = indices->shape,
               .labels = merged_labels({indices})});
}

}  // namespace

NodePtr take_unchecked(const NodePtr& x, const NodePtr& indices, std::size_t axis) {
  auto shape = x->shape;
  shape[axis] = indices->shape[0];
  require_usable(*x);
  const auto result = element_count(shape) == 0 ? full(shape, whole_number(0), x->dtype)
                                                : make({Take{axis}, {x, indices}, x->dtype, shape});
  return with_picked_labels(result, x, axis, [&](const NodePtr& coordinate) {
    return take_unchecked(coordinate, indices, 0);
  });
}

NodePtr gather(const NodePtr& x, const NodePtr& indices, std::size_t axis) {
  auto selection = identity_selection(x->shape);
  selection[axis] = {};
  return gathered(x, indices, {selection, axis});
}

NodePtr look_up(const NodePtr& table, const NodePtr& indices) {
  return gathered(table, indices, {Selection(1), 0});
}

NodePtr by_position(const NodePtr& x, std::size_t axis) {
  if (!x->labels) return x;
  auto labels = *x->labels;
  if (labels.axes[axis].is_of_groups) labels.axes[axis] = {};
  labels.axes[axis].by_position = true;
  return with_labels(x, std::move(labels));
}

NodePtr take(const NodePtr& x, const NodePtr& indices, std::optional<std::int64_t> axis) {
  if (!axis) return take(reshape(as_array(x), {-1}), indices, 0);
  const auto along = normal_axis(*axis, x->shape.size());
  const auto checked = normal_indices(indices, x->shape[along], along);
  auto shape = x->shape;
  const auto place = shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(along));
  shape.insert(place, indices->shape.begin(), indices->shape.end());
  if (x->shape.size() == 1 && indices->shape.size() > 1) return look_up(x, checked);
  return reshape(by_position(take_unchecked(x, reshape(checked, {-1}), along), along), shape);
}

NodePtr take_along_axis(const NodePtr& x, const NodePtr& indices, std::int64_t axis) {
  const auto along = normal_axis(axis, x->shape.size());
  if (indices->shape.size() != x->shape.size())
    fail<ProgramError>("the indices need as many axes as the array, but the shapes are {} and {}",
                       to_string(indices->shape), to_string(x->shape));
  require_aligned({x, indices}, AxisSet().set(along));
  const auto others = full(restrict_to(x->shape, ~AxisSet().set(along)), whole_number(0), {});
  return gather(x,
                broadcast(normal_indices(indices, x->shape[along], along),
                          broadcast_shapes({indices, others})),
                along);
}

NodePtr compress(const NodePtr& x, const NodePtr& mask, Evaluator& evaluator) {
  const auto rank = mask->shape.size();
  if (rank > x->shape.size() ||
      !std::equal(mask->shape.begin(), mask->shape.end(), x->shape.begin()))
    fail<ProgramError>("a mask of shape {} does not suit an array of {}", to_string(mask->shape),
                       to_string(x->shape));
  require_usable(*x);
  Shape shape(x->shape.begin() + static_cast<std::ptrdiff_t>(rank), x->shape.end());
  const auto row = element_count(shape);
  shape.insert(shape.begin(), element_count(mask->shape));
  const auto rows = reshape(as_array(x), shape);
  const auto& counted = evaluator.count(mask);
  if (const auto& kept = counted.positions;
      kept && !kept->empty() && kept->back() - kept->front() < counted.total)
    return slice_axis(rows, 0, {kept->front(), kept->back() + 1});
  if (row * width(x->dtype) >= skippable_row_bytes)
    return take_unchecked(rows, flatnonzero(mask, evaluator), 0);
  shape[0] = counted.total;
  const auto result = element_count(shape) == 0
                          ? full(shape, whole_number(0), x->dtype)
                          : reshape(make({Pack{row},
                                          {reshape(rows, {-1}), counted.flat, counted.counts},
                                          x->dtype,
                                          {element_count(shape)}}),
                                    shape);
  return with_picked_labels(result, rows, 0, [&](const NodePtr& coordinate) {
    return rank == 1 ? compress(coordinate, mask, evaluator) : nullptr;
  });
}

NodePtr flatnonzero(const NodePtr& x, Evaluator& evaluator) {
  const auto& [flat, counts, total, positions] = evaluator.count(x);
  if (total == 0) return full({0}, whole_number(0), DType::int64);
  if (positions) return literal(*positions, {total});
  return make({Pack{.gives_positions = true}, {flat, flat, counts}, DType::int64, {total}});
}

std::vector<NodePtr> nonzero(const NodePtr& x, Evaluator& evaluator) {
  if (x->shape.empty()) fail<ProgramError>("nonzero takes an array with at least one axis");
  const Term flat = flatnonzero(x, evaluator);
  const auto steps = pitches(x->shape);
  std::vector<NodePtr> indices;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    const auto above = steps[axis] > 1 ? floor_divide(flat, steps[axis]) : flat;
    indices.push_back(axis > 0 ? above % x->shape[axis] : above);
  }
  return indices;
}

}  // namespace headrace::fn
