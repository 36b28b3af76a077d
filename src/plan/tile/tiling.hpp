// Chooses a pass's pieces, tiles, tasks and workers.
#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// What one CPU worker takes of a box. A fused kernel can be cut anywhere.
Shape shared_tile(const Pass& pass, const Shape& extent, int workers);

/// Fills in the grids and counts of `pass` so that its footprint is within `budget`. If that is
/// too small to work in, returns instead the least that would do.
std::optional<Budget> tile(Pass& pass, const std::vector<Store>& stores, const Machine& machine,
                           const Budget& budget);

}  // namespace headrace::plan
