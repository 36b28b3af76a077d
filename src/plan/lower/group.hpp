// Decides which targets share a pass.
#pragma once

#include "plan/lower/lower.hpp"

namespace headrace::plan {

/// Numbers of targets that have one domain and do not depend on each other. Reductions over the
/// same axes are neighbours, so that halving a group that does not fit separates unlike ones.
using Group = std::vector<std::size_t>;

/// Each group comes after those whose stores it reads.
std::vector<Group> group_targets(const Lowered& lowered);

}  // namespace headrace::plan
