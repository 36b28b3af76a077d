#include "plan/rewrite/overlays.hpp"

#include <set>

#include "graph/build/creation.hpp"
#include "graph/build/join.hpp"
#include "graph/build/term.hpp"
#include "graph/build/views.hpp"

namespace headrace::plan {
namespace {

using namespace graph;

/// Unless the part's values would have to be shifted.
NodePtr as_choice(const NodePtr& node) {
  if (!is_overlaid(*node) || node->arguments.size() != 2) return node;
  auto part = node->arguments[1];
  Term inside = number(true);
  for (std::size_t axis = 0; axis < node->shape.size(); ++axis) {
    const auto length = part->shape[axis];
    if (length == node->shape[axis]) continue;
    if (length > 1 && under_views(part).second.varying()[axis]) return node;
    const auto offset = Term(iota(node->shape[axis])) - node->as<Join>()->starts[1][axis];
    inside = inside & along_axis(Term(reinterpret(offset, DType::uint64)) < length, axis,
                                 node->shape.size());
    part = slice_axis(part, axis, {0, 1});
  }
  return where(inside, part, node->arguments[0]);
}

}  // namespace

Roots thin_overlays(const Roots& roots) {
  const auto thinned = with_each_replaced(roots, thinly_selected);
  const auto nodes = in_dependency_order(thinned);
  std::set<const Node*> regrouped;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if ((*node)->as<Reshape>() == nullptr &&
        !((*node)->is_fusible() && regrouped.contains(node->get())))
      continue;
    for (const auto& argument : (*node)->arguments) regrouped.insert(argument.get());
  }
  auto next = nodes.begin();
  return with_each_replaced(thinned, [&](const NodePtr& node) {
    return regrouped.contains(next++->get()) ? as_choice(node) : node;
  });
}

}  // namespace headrace::plan
