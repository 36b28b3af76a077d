#pragma once

#include "graph/node.hpp"

namespace headrace::plan {

/// Chunks for storing a result that has axes and is not empty: about those of its largest chunked
/// input, so that pieces can follow both.
Shape natural_chunks(const graph::NodePtr& node);

}  // namespace headrace::plan
