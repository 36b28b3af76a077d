#pragma once

#include "graph/node.hpp"

namespace headrace::graph {

/// Calls a reduction of the table, as NumPy's function of that name.
NodePtr reduce(std::string_view name, const NodePtr& x, const ReduceOptions& options);

}  // namespace headrace::graph
