#pragma once

#include "graph/node.hpp"

namespace headrace::graph {

/// A node with a hazard, and the dtype in which it could not wrap.
struct Cause {
  NodePtr node;
  DType wider = DType::float64;
};

/// Shows the expressions, and how to mend them. Their hazards are of one kind.
std::string check_message(const std::vector<Cause>& causes);

}  // namespace headrace::graph
