#include "plan/rewrite/lookups.hpp"

#include <map>
#include <set>

#include "core/errors.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/join.hpp"
#include "graph/build/term.hpp"
#include "graph/partition.hpp"
#include "plan/rewrite/simplify.hpp"

namespace headrace::plan {
namespace {

using namespace graph;

/// From this size, reading an indexed row by itself costs little more than its bytes.
constexpr std::int64_t long_row_bytes = 512;

/// With more states than this, a core misses its cache so often that a partition is faster.
constexpr std::int64_t most_cached_state_bytes = 16 * MiB;
/// A partition takes as long as about this many passes.
constexpr std::int64_t most_passes = 4;

/// The slice that known indices amount to, if they go in even steps.
std::optional<Slice> as_slice(const Node& indices) {
  const auto* literal = indices.as<Literal>();
  if (literal == nullptr) return std::nullopt;
  const std::span all(reinterpret_cast<const std::int64_t*>(literal->bytes->data()),
                      indices.shape[0]);
  const auto step = all.size() > 1 ? all[1] - all[0] : 1;
  if (step <= 0 ||
      std::ranges::adjacent_find(all, [&](auto a, auto b) { return b - a != step; }) != all.end())
    return std::nullopt;
  return Slice{all.front(), all.back() + 1, step};
}

/// Whether taking its rows would have any of its large parts stored first.
bool has_computed_rows(const NodePtr& x) {
  std::set<const Node*> seen;
  for (std::vector left{x.get()}; !left.empty();) {
    const auto* node = left.back();
    left.pop_back();
    if (element_count(node->shape) < element_count(x->shape) || !seen.insert(node).second) continue;
    if (node->as<Take>() != nullptr || node->is_windowed()) return true;
    if (!node->is_fusible()) continue;
    for (const auto& argument : node->arguments) left.push_back(argument.get());
  }
  return false;
}

/// For each element of a shape, the sum of its indices times these steps.
Term flat_offsets(const Shape& shape, const Shape& steps) {
  Term flat = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (steps[axis] != 0 && shape[axis] > 1)
      flat = flat + Term(along_axis(iota(shape[axis]), axis, shape.size())) * steps[axis];
  }
  return flat;
}

class Lookups {
 public:
  explicit Lookups(const Limits& limits) : limits_(limits) {}

  NodePtr operator()(const NodePtr& node) {
    if (element_count(node->shape) == 0) return node;
    if (node->as<Take>() != nullptr) return take(node);
    return node->is_one_of<Gather, Search>() ? look_up(node) : node;
  }

 private:
  /// How many of a table's elements along one axis can be held at once.
  std::int64_t most_held(const Node& table) const {
    return std::max<std::int64_t>(64, limits_.table_bytes / 10 / width(table.dtype));
  }

  /// Whether reading all of a table beats so many reads at random.
  static bool is_worth_streaming(const Node& table, std::int64_t reads) {
    return reads >= element_count(table.shape) / Take::random_read_elements;
  }

  NodePtr look_up(const NodePtr& node) {
    const auto* gather = node->as<Gather>();
    const auto& table = node->arguments[0];
    const auto axis = gather != nullptr ? gather->axis : 0;
    const auto parts = ceil_div(table->shape[axis], most_held(*table));
    if (parts == 1) return node;
    if (parts <= most_passes && is_worth_streaming(*table, element_count(node->shape)))
      return part_by_part(node, axis);
    return gather != nullptr ? gather_from_large(*node) : search_large(*node);
  }

  /// A pass for each part of the table, which amends what the earlier ones found.
  NodePtr part_by_part(const NodePtr& node, std::size_t axis) const {
    const auto& table = node->arguments[0];
    const Term sought = node->arguments[1];
    NodePtr result;
    for (std::int64_t first = 0; first < table->shape[axis]; first += most_held(*table)) {
      const auto part = slice_axis(table, axis, {first, first + most_held(*table)});
      const bool searches = node->as<Search>() != nullptr;
      const auto found = with_arguments(
          node, {part, searches ? sought : within(sought - first, 0, part->shape[axis] - 1)});
      if (result) result = kept(result);
      result = !result    ? Term(found)
               : searches ? Term(result) + found
                          : where(sought >= first, found, result);
    }
    return result;
  }

  NodePtr take(const NodePtr& node) {
    const auto& [x, indices] = std::tie(node->arguments[0], node->arguments[1]);
    const auto axis = node->as<Take>()->axis;
    if (const auto slice = as_slice(*indices)) return slice_axis(x, axis, *slice);
    const auto row = pitches(x->shape)[axis];
    const bool by_rows = row * width(x->dtype) >= long_row_bytes ||
                         !is_worth_streaming(*x, element_count(node->shape));
    if (by_rows && !(axis > 0 && row * x->shape[axis] <= most_held(*x) && has_computed_rows(x)))
      return take_at_leaves(x, indices, axis);
    if (axis == 0 && element_count(x->shape) > most_passes * most_held(*x))
      return reshape(take_from_large(reshape(x, {-1, row}), indices), node->shape);
    auto selection = identity_selection(x->shape);
    selection[axis] = {};
    const auto spread = broadcast(along_axis(indices, axis, x->shape.size()), node->shape);
    return look_up(make({Gather{selection, axis}, {x, spread}, x->dtype, node->shape}));
  }

  /// Takes first and computes then, so that what is not taken is never read.
  NodePtr take_at_leaves(const NodePtr& viewed, const NodePtr& indices, std::size_t axis) {
    auto& known = taken_[{viewed, indices, axis}];
    if (known) return known;
    const auto x = viewed_at_leaves(viewed);
    Node node{Take{axis}, {x, indices}, x->dtype, x->shape};
    node.shape[axis] = indices->shape[0];
    if (x->is_one_of<Apply, Cast, Check>() && node.shape[axis] <= x->shape[axis]) {
      node = {x->operation, x->arguments, x->dtype, node.shape};
      for (auto& argument : node.arguments) argument = take_at_leaves(argument, indices, axis);
    } else if (x->is_view() && !under_views(x).second.varying()[axis]) {
      return known = broadcast(slice_axis(x, axis, {0, 1}), node.shape);
    }
    return known = make(std::move(node));
  }

  /// A view of elementwise work, as that work on views, unless it would then be done more often.
  NodePtr viewed_at_leaves(const NodePtr& x) {
    if (!x->is_view() || element_count(x->shape) > element_count(x->arguments[0]->shape)) return x;
    const auto inner = viewed_at_leaves(x->arguments[0]);
    if (!inner->is_one_of<Apply, Cast>()) return x;
    Node node{inner->operation, inner->arguments, x->dtype, x->shape};
    for (auto& argument : node.arguments) {
      auto& view = views_[{x, argument}];
      if (!view) view = make({x->operation, {argument}, argument->dtype, x->shape});
      argument = view;
    }
    return make(std::move(node));
  }

  NodePtr take_from_large(const NodePtr& rows, const NodePtr& indices) {
    return is_worth_streaming(*rows, indices->shape[0] * rows->shape[1]) &&
                   can_partition(rows->shape[0], rows->shape[1] * width(rows->dtype), limits_)
               ? take_by_partition(rows, indices, limits_)
               : take_at_leaves(rows, indices, 0);
  }

  NodePtr gather_from_large(const Node& node) {
    const auto& [selection, along] = *node.as<Gather>();
    const auto& x = node.arguments[0];
    const auto pitch = pitches(x->shape);
    Shape steps(node.shape.size());
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
      if (selection[axis].step != 0) steps[selection[axis].from] += pitch[axis];
    }
    const auto flat = Term(node.arguments[1]) * pitch[along] + flat_offsets(node.shape, steps);
    return reshape(take_from_large(reshape(x, {-1, 1}), reshape(flat, {-1})), node.shape);
  }

  NodePtr search_large(const Node& node) {
    const auto& table = node.arguments[0];
    const auto keys = reshape(node.arguments[1], {-1});
    const auto search = [&](const NodePtr& sample) {
      const auto found = make({node.operation, {sample, keys}, node.dtype, keys->shape});
      return sample == table ? found : look_up(found);
    };
    return reshape(search_by_partition(table, keys, *node.as<Search>(), limits_, search),
                   node.shape);
  }

  const Limits& limits_;
  std::map<std::tuple<NodePtr, NodePtr, std::size_t>, NodePtr> taken_;
  std::map<std::pair<NodePtr, NodePtr>, NodePtr> views_;
};

/// Each result becomes a group of its own.
NodePtr partitioned(const Node& node, const Limits& limits) {
  auto reduce = *node.as<Reduce>();
  const auto& values = node.arguments[0];
  Term labels = node.arguments[1];
  if (const auto plane = element_count(node.shape) / reduce.groups; plane > 1) {
    auto steps = pitches(restrict_to(values->shape, ~reduce.axes));
    for (std::size_t axis = 0; axis < steps.size(); ++axis)
      steps[axis] *= reduce.axes[axis] ? 0 : 1;
    labels = within(labels, -1, reduce.groups) * plane + flat_offsets(values->shape, steps);
    reduce.groups *= plane;
  }
  const auto inner = under_views(values).first;
  return reshape(
      reduce_by_partition(reduce, reshape(element_count(inner->shape) == 1 ? inner : values, {-1}),
                          reshape(labels, {-1}), limits),
      node.shape);
}

NodePtr with_bounded_groups(const NodePtr& node, const Limits& limits) {
  auto reduce = *node->as<Reduce>();
  const auto all = reduce.groups;
  const auto results = element_count(node->shape);
  const auto& dtype = node->arguments[0]->dtype;
  const auto state = reduce.reduction->reducer(dtype).state_bytes;
  const auto most = std::max<std::int64_t>(4096, limits.table_bytes / 8 / state);
  const bool misses = !limits.has_own_memory && all * state > most_cached_state_bytes;
  if (results == all ? all > most || misses : all > most * most_passes) {
    if (can_partition(results, std::max(state, width(dtype)), limits))
      return partitioned(*node, limits);
    if (all > most * most_passes)
      fail<ResourceError>(
          "{} groups or bins, or elements to assign among, are too many for this budget; look for "
          "a "
          "stray label, such as a fill value, or raise --host-memory",
          all);
  }
  if (all <= most) return node;
  std::vector<NodePtr> ranges;
  for (std::int64_t first = 0; first < all; first += most) {
    auto shape = node->shape;
    shape[0] = reduce.groups = std::min(most, all - first);

    ranges.push_back(
        make({reduce, {node->arguments[0], Term(node->arguments[1]) - first}, node->dtype, shape}));
  }
  return concatenate(ranges, 0);
}

}  // namespace

Roots bound_lookups(const Roots& roots, const Limits& limits) {
  return with_each_replaced(roots, Lookups(limits));
}

Roots bound_groups(const Roots& roots, const Limits& limits) {
  return with_each_replaced(roots, [&](const NodePtr& node) {
    const auto* reduce = node->as<Reduce>();
    return reduce != nullptr && reduce->groups > 0 && element_count(node->shape) > 0
               ? with_bounded_groups(node, limits)
               : node;
  });
}

}  // namespace headrace::plan
