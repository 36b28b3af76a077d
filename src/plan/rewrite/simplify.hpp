#pragma once

#include "graph/node.hpp"

namespace headrace::plan {

/// The same results from a graph in which equal subexpressions are one node, and no cast is to the
/// dtype that it starts from.
std::vector<graph::NodePtr> simplify(const std::vector<graph::NodePtr>& roots);

}  // namespace headrace::plan
