// Makes a run fail if a hazard comes true, and its wrong value reaches a result.
//
// Beside each node that may hold wrong values go flags, which are true where it does. They follow
// the values through the graph, so `where(a > b, a - b, 0)` clears them, and a slice drops those
// that it leaves out. Beside integers that may have wrapped go their true values too, in a wider
// dtype, so `a - b + 100` is right where it fits again. Flags end in a `Check`: on a result, or on
// the argument of a reduction, filter or the like, all of whose own elements are sure to reach one.
// Of the flags and true values, only what a check needs is computed.
#pragma once

#include <headrace/options.hpp>
#include <unordered_set>

#include "graph/node.hpp"

namespace headrace::graph {

/// The same roots if nothing needs a check. Otherwise they have no labels.
std::vector<NodePtr> with_checks(const std::vector<NodePtr>& roots, Overflow overflow);

/// The nodes that must not be computed as results of their own, since they may hold wrong values
/// that the root has no use for.
std::unordered_set<const Node*> provisional_nodes(const NodePtr& root);

}  // namespace headrace::graph
