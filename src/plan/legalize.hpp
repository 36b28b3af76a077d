#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// The same results from a graph in which nothing needs more in memory at once than the machine
/// has. Matrices and long transforms are cut up (see algorithms/), long sorts become merges, large
/// tables are held part by part or read at random, and many groups are reduced in several ranges.
/// It takes a simplified graph, and returns one.
std::vector<expr::NodePtr> legalize(const std::vector<expr::NodePtr>& roots,
                                    const Machine& machine);

}  // namespace headrace::plan
