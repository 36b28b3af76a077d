#pragma once

#include "plan/rewrite/rewrites.hpp"

namespace headrace::plan {

/// Stores a result wherever elementwise work has gone on for too long to be one kernel, as that of
/// a loop does. It cuts at the same place of a body that repeats, so that the kernels are the same.
Roots cut_chains(const Roots& roots);

}  // namespace headrace::plan
