// Chooses the blocks of a pass that has stages, and the axis along which it sweeps.
#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// Sets the sweep, and tiles the pass and its stages, so that the footprint is within `budget`. If
/// that cannot be done, returns instead about the least that would do.
std::optional<Budget> tile_in_blocks(Pass& pass, const std::vector<Store>& stores,
                                     const Machine& machine, const Budget& budget);

/// Gives it this sweep, with its windows and the extents of its stages, but no tiles yet.
void sweep_as_chosen(Pass& pass, const SweepChoices& chosen, const std::vector<Store>& stores,
                     const Machine& machine);

}  // namespace headrace::plan
