#include "plan/legalize.hpp"

#include <map>

#include "expr/creation.hpp"
#include "expr/layout.hpp"
#include "expr/term.hpp"

namespace headrace::plan {
namespace {

using namespace expr;

/// From this size, reading an indexed row by itself costs little more than its bytes.
constexpr std::int64_t long_row_bytes = 512;

class Legalizer {
 public:
  explicit Legalizer(const Machine& machine)
      : room_(machine.staged ? std::min(machine.budget.host, machine.budget.device)
                             : machine.budget.host),
        threads_(machine.threads) {
    if (machine.tile_bytes > 0) room_ = std::min(room_, 256 * machine.tile_bytes);
  }

  NodePtr operator()(const NodePtr& node) {
    if (element_count(node->shape) == 0) return node;
    if (node->as<Sort>() != nullptr) return merge_sort(node, room_ / 8 / threads_);
    if (node->as<Take>() != nullptr) return take(node);
    if (node->as<Gather>() != nullptr && !fits(*node->arguments[0], node->as<Gather>()->axis))
      return gather_at_random(*node);
    if (node->as<Search>() != nullptr && !fits(*node->arguments[0], 0)) return bisect(*node);
    const auto* reduce = node->as<Reduce>();
    return reduce != nullptr && reduce->groups > 0 ? in_ranges(node) : node;
  }

 private:
  bool fits(const Node& table, std::size_t axis) const {
    return table.shape[axis] * width(table.dtype) <= room_ / 16;
  }

  NodePtr take(const NodePtr& node) {
    const auto& [x, indices] = std::tie(node->arguments[0], node->arguments[1]);
    const auto axis = node->as<Take>()->axis;
    const bool sparse = 64 * indices->shape[0] < x->shape[axis];
    if (sparse || pitches(x->shape)[axis] * width(x->dtype) >= long_row_bytes || !fits(*x, axis))
      return take_at_leaves(x, indices, axis);
    auto selection = identity_selection(x->shape);
    selection[axis] = {};
    const auto spread = broadcast(along_axis(indices, axis, x->shape.size()), node->shape);
    return make({Gather{selection, axis}, {x, spread}, x->dtype, node->shape});
  }

  /// Takes first and computes then, so that what is not taken is never read.
  NodePtr take_at_leaves(const NodePtr& x, const NodePtr& indices, std::size_t axis) {
    auto& known = taken_[{x, indices, axis}];
    if (known) return known;
    Node node{Take{axis}, {x, indices}, x->dtype, x->shape};
    node.shape[axis] = indices->shape[0];
    const auto* select = x->as<Select>();
    if (x->is_one_of<Apply, Cast>() && node.shape[axis] <= x->shape[axis]) {
      node = {x->operation, x->arguments, x->dtype, node.shape};
      for (auto& argument : node.arguments) argument = take_at_leaves(argument, indices, axis);
    } else if (select != nullptr &&
               !View(x->shape).select(select->selection, x->arguments[0]->shape).varying()[axis]) {
      node = {x->operation, x->arguments, x->dtype, node.shape};
    }
    return known = make(std::move(node));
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
    const auto gap = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(
        ceil_div(length * width(table->dtype), std::max<std::int64_t>(room_ / 16, 64))));
    if (gap > length) return make(node);
    const auto sample = index(table, {Slice{gap - 1, {}, gap}});
    Term below = Term(make({node.operation, {sample, keys}, node.dtype, node.shape})) * gap;
    for (auto step = gap / 2; step > 0; step /= 2) {
      const Term probe = take_flat(table, minimum(below + (step - 1), length - 1));
      const auto passes = node.as<Search>()->right ? probe <= keys : probe < keys;
      below = where(passes & (below + step <= length), below + step, below);
    }
    return below;
  }

  NodePtr in_ranges(const NodePtr& node) const {
    auto reduce = *node->as<Reduce>();
    const auto all = reduce.groups;
    const auto state = reduce.reduction->reducer(node->arguments[0]->dtype).state_bytes;
    const auto most = std::max<std::int64_t>(1024, room_ / 8 / state);
    if (all <= most) return node;
    std::vector<NodePtr> ranges;
    for (std::int64_t first = 0; first < all; first += most) {
      auto shape = node->shape;
      shape[0] = reduce.groups = std::min(most, all - first);

      ranges.push_back(make(
          {reduce, {node->arguments[0], Term(node->arguments[1]) - first}, node->dtype, shape}));
    }
    return concatenate(ranges, 0);
  }

  std::int64_t room_;
  int threads_;
  std::map<std::tuple<NodePtr, NodePtr, std::size_t>, NodePtr> taken_;
};

}  // namespace

std::vector<NodePtr> legalize(const std::vector<NodePtr>& roots, const Machine& machine) {
  Legalizer legal(machine);
  std::map<NodePtr, NodePtr> replaced;
  const auto current = [&](std::vector<NodePtr> nodes) {
    for (auto& node : nodes) node = replaced.at(node);
    return nodes;
  };
  for (const auto& node : in_dependency_order(roots))
    replaced[node] = legal(with_arguments(node, current(node->arguments)));
  return current(roots);
}

}  // namespace headrace::plan
