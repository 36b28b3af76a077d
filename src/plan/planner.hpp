#pragma once

#include "plan/lower.hpp"

namespace headrace::plan {

/// Plans the outputs within the machine's budget, or throws ResourceError naming one that would do.
Plan make_plan(std::vector<Output> outputs, const Machine& machine);

}  // namespace headrace::plan
