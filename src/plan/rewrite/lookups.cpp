#include "plan/rewrite/lookups.hpp"

#include <map>

#include "core/errors.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/join.hpp"
#include "graph/build/term.hpp"
#include "plan/rewrite/simplify.hpp"

namespace headrace::plan {
namespace {

using namespace graph;

/// From this size, reading an indexed row by itself costs little more than its bytes.
constexpr std::int64_t long_row_bytes = 512;

/// A read at random costs as much as streaming about this many elements.
constexpr std::int64_t random_read_elements = 128;
constexpr std::int64_t most_group_ranges = 256;

class Lookups {
 public:
  explicit Lookups(std::int64_t room_bytes) : room_(room_bytes) {}

  NodePtr operator()(const NodePtr& node) {
    if (element_count(node->shape) == 0) return node;
    if (node->as<Take>() != nullptr) return take(node);
    return node->is_one_of<Gather, Search>() ? look_up(node) : node;
  }

 private:
  /// How many of a table's elements along one axis can be held at once.
  std::int64_t most_held(const Node& table) const {
    return std::max<std::int64_t>(64, room_ / 10 / width(table.dtype));
  }

  /// Whether to go through a table part by part, for each of `count` elements that would otherwise
  /// take so many reads.
  bool is_worth_streaming(const Node& table, std::size_t axis, std::int64_t count,
                          std::int64_t reads) const {
    const auto parts = ceil_div(table.shape[axis], most_held(table));
    return parts <= random_read_elements * reads / 4 &&
           count >= element_count(table.shape) / random_read_elements / reads;
  }

  NodePtr look_up(const NodePtr& node) {
    const auto* gather = node->as<Gather>();
    const auto axis = gather != nullptr ? gather->axis : 0;
    const auto& table = *node->arguments[0];
    if (table.shape[axis] <= most_held(table)) return node;
    if (is_worth_streaming(table, axis, element_count(node->shape), gather != nullptr ? 1 : 4))
      return part_by_part(node, axis);
    return gather != nullptr ? gather_at_random(*node) : bisect(*node);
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
    if (pitches(x->shape)[axis] * width(x->dtype) >= long_row_bytes ||
        !is_worth_streaming(*x, axis, element_count(node->shape), 1))
      return take_at_leaves(x, indices, axis);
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

  NodePtr take_flat(const NodePtr& x, const NodePtr& indices) {
    return reshape(take_at_leaves(reshape(x, {-1}), reshape(indices, {-1}), 0), indices->shape);
  }

  NodePtr gather_at_random(const Node& node) {
    const auto& [selection, along] = *node.as<Gather>();
    const auto& x = node.arguments[0];
    const auto steps = pitches(x->shape);
    Term flat = Term(node.arguments[1]) * steps[along];
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
      const auto& map = selection[axis];
      if (map.step == 0) continue;
      flat = flat + Term(along_axis(iota(node.shape[map.from]), map.from, node.shape.size())) *
                        steps[axis];
    }
    return take_flat(x, flat);
  }

  /// Searches a sample of the table, and then halves what is left with a pass for each step.
  NodePtr bisect(const Node& node) {
    const auto& [table, keys] = std::tie(node.arguments[0], node.arguments[1]);
    const auto length = table->shape[0];
    const auto gap = static_cast<std::int64_t>(
        std::bit_ceil<std::uint64_t>(ceil_div(length, most_held(*table))));

    const auto sample = index(table, {Slice{gap - 1, {}, gap}});
    Term below = Term(make({node.operation, {sample, keys}, node.dtype, node.shape})) * gap;
    for (auto step = gap / 2; step > 0; step /= 2) {
      const Term probe = take_flat(table, minimum(below + (step - 1), length - 1));
      const auto passes = node.as<Search>()->right ? probe <= keys : probe < keys;
      below = where(passes & (below + step <= length), below + step, below);
    }
    return below;
  }

  std::int64_t room_;
  std::map<std::tuple<NodePtr, NodePtr, std::size_t>, NodePtr> taken_;
  std::map<std::pair<NodePtr, NodePtr>, NodePtr> views_;
};

NodePtr in_ranges(const NodePtr& node, std::int64_t room_bytes) {
  auto reduce = *node->as<Reduce>();
  const auto all = reduce.groups;
  const auto state = reduce.reduction->reducer(node->arguments[0]->dtype).state_bytes;
  const auto most = std::max<std::int64_t>(4096, room_bytes / 8 / state);
  if (all <= most) return node;
  if (all > most * most_group_ranges) {
    fail<ResourceError>(
        "{} groups or bins would take over {} passes within this budget; look for a stray label, "
        "such as a fill value, or raise --host-memory",
        all, most_group_ranges);
  }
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
  return with_each_replaced(roots, Lookups(limits.table_bytes));
}

Roots bound_groups(const Roots& roots, const Limits& limits) {
  return with_each_replaced(roots, [&](const NodePtr& node) {
    const auto* reduce = node->as<Reduce>();
    return reduce != nullptr && reduce->groups > 0 && element_count(node->shape) > 0
               ? in_ranges(node, limits.table_bytes)
               : node;
  });
}

}  // namespace headrace::plan
