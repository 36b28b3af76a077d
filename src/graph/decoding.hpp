// Applies the CF attributes of a whole input, which has them in its labels. Each of several joined
// files has its own, and times are rebased to the units of the first. These throw InputError.
#pragma once

#include "graph/node.hpp"

namespace headrace::graph {

/// With xarray's values and dtype.
NodePtr decoded_values(const NodePtr& raw);

struct ExactValues {
  NodePtr values;   ///< Integers if they are stored so and stay whole, and else float64.
  NodePtr missing;  ///< Where those mean nothing.
};
ExactValues exact_values(const NodePtr& raw);

}  // namespace headrace::graph
