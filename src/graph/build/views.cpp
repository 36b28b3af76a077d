#include "graph/build/views.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/errors.hpp"
#include "graph/labels.hpp"

namespace headrace::graph {
namespace {

NodePtr reshaped(const NodePtr& x, const Shape& shape, std::vector<Axis> axes) {
  if (shape == x->shape) return x;
  return make({.operation = Reshape{},
               .arguments = {x->as<Reshape>() != nullptr ? x->arguments[0] : x},
               .dtype = x->dtype,
               .shape = shape,
               .labels = view_labels(*x, std::move(axes))});
}

/// An axis survives a reshape if it keeps its length, and has as many elements before it.
std::vector<Axis> surviving_axes(const Node& x, const Shape& shape) {
  std::vector<Axis> axes(shape.size());
  if (!x.labels || element_count(shape) == 0) return axes;
  const auto [old_pitches, new_pitches] = std::pair(pitches(x.shape), pitches(shape));
  for (std::size_t from = 0, to = 0; from < x.shape.size(); ++from) {
    for (auto axis = to; axis < shape.size(); ++axis) {
      if (shape[axis] != x.shape[from] || new_pitches[axis] != old_pitches[from]) continue;
      axes[axis] = x.labels->axes[from];
      to = axis + 1;
      break;
    }
  }
  return axes;
}

template <class T>
std::size_t count_of(const std::vector<Index>& indices) {
  return std::ranges::count_if(indices,
                               [](const Index& i) { return std::holds_alternative<T>(i); });
}

/// The indices with `...`, written or implied, replaced by whole slices.
std::vector<Index> spelt_out(std::vector<Index> indices, const Shape& shape) {
  const auto used = count_of<std::int64_t>(indices) + count_of<Slice>(indices);
  check_indices(used, count_of<Ellipsis>(indices), shape);
  auto gap = std::ranges::find_if(
      indices, [](const Index& i) { return std::holds_alternative<Ellipsis>(i); });
  if (gap != indices.end()) gap = indices.erase(gap);
  indices.insert(gap, shape.size() - used, Slice{});
  return indices;
}

}  // namespace

NodePtr select(const NodePtr& x, Selection selection, Shape shape, std::vector<Axis> axes) {
  if (shape == x->shape && selection == identity_selection(shape)) return x;
  return make({.operation = Select{std::move(selection)},
               .arguments = {x},
               .dtype = x->dtype,
               .shape = std::move(shape),
               .labels = view_labels(*x, std::move(axes))});
}

void check_indices(std::size_t axes_used, std::size_t ellipses, const Shape& shape) {
  if (axes_used > shape.size())
    fail<ProgramError>("{} indices are too many for an array of shape {}", axes_used,
                       to_string(shape));
  if (ellipses > 1) fail<ProgramError>("an index can have only one '...'");
}

std::size_t normal_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    fail<ProgramError>("axis {} is out of bounds for an array with {} axes", axis, rank);
  }
  return axis < 0 ? axis + count : axis;
}

AxisSet normal_axes(const Axes& axes, std::size_t rank) {
  if (!axes.listed) return (1ULL << rank) - 1;
  AxisSet set;
  for (const auto listed : *axes.listed) {
    const auto axis = normal_axis(listed, rank);
    if (set[axis]) fail<ProgramError>("axis {} is named twice", axis);
    set.set(axis);
  }
  return set;
}

Progression resolve(const Slice& slice, std::int64_t length) {
  if (slice.step == 0) fail<ProgramError>("a slice's step cannot be zero");
  const auto step = std::clamp(slice.step, -length - 1, length + 1);
  const std::int64_t low = step > 0 ? 0 : -1;
  const auto high = length + low;
  const auto place = [&](std::optional<std::int64_t> bound, std::int64_t otherwise) {
    return bound ? std::clamp(*bound < 0 ? *bound + length : *bound, low, high) : otherwise;
  };
  const auto start = place(slice.start, step > 0 ? low : high);
  const auto stop = place(slice.stop, step > 0 ? high : low);
  const auto span = std::max<std::int64_t>(0, step > 0 ? stop - start : start - stop);
  return {start, step, ceil_div(span, std::abs(step))};
}

std::pair<NodePtr, View> under_views(NodePtr node) {
  View view(node->shape);
  for (; node->is_view(); node = node->arguments[0]) {
    const auto& inner = node->arguments[0]->shape;
    view = node->as<Select>() != nullptr ? view.select(node->as<Select>()->selection, inner)
                                         : view.reshape(inner);
  }
  return {node, view};
}

Shape broadcast_shapes(const std::vector<NodePtr>& nodes) {
  Shape shape;
  for (const auto& node : nodes) {
    if (node->shape.size() > shape.size()) {
      shape.insert(shape.begin(), node->shape.size() - shape.size(), 1);
    }
    auto axis = shape.size() - node->shape.size();
    for (const auto extent : node->shape) {
      if (shape[axis] == 1) shape[axis] = extent;
      if (extent != shape[axis++] && extent != 1) {
        std::vector<std::string> names;
        names.reserve(nodes.size());
        for (const auto& each : nodes) names.push_back(to_string(each->shape));
        fail<ProgramError>("the shapes {} cannot be broadcast together", fmt::join(names, " and "));
      }
    }
  }
  return shape;
}

NodePtr broadcast(const NodePtr& x, const Shape& shape) {
  if (x->shape == shape) return x;
  Selection selection(x->shape.size());
  std::vector<Axis> axes(x->labels ? shape.size() : 0);
  for (std::size_t axis = 0; axis < x->shape.size(); ++axis) {
    const auto from = axis + shape.size() - x->shape.size();
    if (x->shape.size() > shape.size() || (x->shape[axis] != 1 && x->shape[axis] != shape[from])) {
      fail<ProgramError>("the shape {} cannot be broadcast to {}", to_string(x->shape),
                         to_string(shape));
    }
    if (x->shape[axis] != 1) selection[axis] = {.step = 1, .from = from};
    if (x->labels && x->shape[axis] == shape[from]) axes[from] = x->labels->axes[axis];
  }
  return select(x, std::move(selection), shape, std::move(axes));
}

NodePtr index(const NodePtr& x, const std::vector<Index>& indices) {
  Selection selection;
  Shape shape;
  std::vector<Axis> axes;
  for (const auto& item : spelt_out(indices, x->shape)) {
    if (std::holds_alternative<NewAxis>(item)) {
      shape.push_back(1);
      axes.emplace_back();
      continue;
    }
    const auto length = x->shape[selection.size()];
    if (const auto* slice = std::get_if<Slice>(&item)) {
      const auto picked = resolve(*slice, length);
      if (x->labels) axes.push_back(x->labels->axes[selection.size()].sliced(*slice));
      selection.push_back(picked.count > 1 ? AxisMap{picked.start, picked.step, shape.size()}
                                           : AxisMap{picked.start});
      shape.push_back(picked.count);
      continue;
    }
    const auto at = std::get<std::int64_t>(item);
    if (at < -length || at >= length) {
      fail<ProgramError>("index {} is out of bounds for axis {} of length {}", at, selection.size(),
                         length);
    }
    selection.push_back({.start = at < 0 ? at + length : at});
  }
  return select(x, std::move(selection), std::move(shape), std::move(axes));
}

NodePtr reshape(const NodePtr& x, Shape shape) {
  const auto asked = shape;
  const auto count = element_count(x->shape);
  const auto unknown = std::ranges::find(shape, -1);
  if (std::ranges::count(shape, -1) > 1) fail<ProgramError>("only one length can be -1");
  if (unknown != shape.end()) *unknown = 1;
  check_shape(shape);
  const auto known = element_count(shape);
  if (unknown != shape.end() && known > 0) *unknown = count / known;
  if (element_count(shape) != count || (unknown != shape.end() && known == 0)) {
    fail<ProgramError>("an array of shape {} cannot be reshaped to {}", to_string(x->shape),
                       to_string(asked));
  }
  return reshaped(x, shape, surviving_axes(*x, shape));
}

NodePtr squeeze(const NodePtr& x, const Axes& axes) {
  const auto chosen = normal_axes(axes, x->shape.size());
  Shape shape;
  std::vector<Axis> kept;
  for (std::size_t axis = 0; axis < x->shape.size(); ++axis) {
    if (chosen[axis] && x->shape[axis] == 1) continue;
    if (chosen[axis] && axes.listed) {
      fail<ProgramError>("axis {} cannot be squeezed: its length is {}", axis, x->shape[axis]);
    }
    shape.push_back(x->shape[axis]);
    if (x->labels) kept.push_back(x->labels->axes[axis]);
  }
  return reshaped(x, shape, std::move(kept));
}

NodePtr expand_dims(const NodePtr& x, const Shape& axes) {
  Shape shape(x->shape.size() + axes.size(), 1);
  check_shape(shape);
  const auto added = normal_axes(axes, shape.size());
  auto labels = axes_of(*x);
  auto old = x->shape.begin();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (added[axis]) labels.emplace(labels.begin() + static_cast<std::ptrdiff_t>(axis));
    if (!added[axis]) shape[axis] = *old++;
  }
  return reshaped(x, shape, std::move(labels));
}

}  // namespace headrace::graph
