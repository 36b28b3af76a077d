// Pushing slices down multiplies reads: if u is made of four slices of x, and v of four slices of
// u, then v reads x sixteen times. Storing u ends that.
#pragma once

#include <set>

#include "graph/node.hpp"

namespace headrace::plan {

/// The nodes to store for that reason, of `nodes` in dependency order.
std::set<const graph::Node*> resliced_nodes(const std::vector<graph::NodePtr>& nodes);

}  // namespace headrace::plan
