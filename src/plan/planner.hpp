#pragma once

#include "plan/lower.hpp"

namespace headrace::plan {

/// Plans the outputs within the machine's budget, or throws ResourceError naming one that would do.
Plan make_plan(std::vector<Output> outputs, const Machine& machine);

/// Chunks for storing a result that has axes and is not empty: about those of its largest chunked
/// input, so that pieces can follow both.
Shape natural_chunks(const expr::NodePtr& node);

}  // namespace headrace::plan
