// Inputs that are not in the system's file cache. A disk is fastest when it has many requests at
// once, and when what it reads is not copied through that cache.
#pragma once

#include "plan/plan.hpp"

namespace headrace::exec {

/// Whether the operand is a large input, most of which would now come from a disk.
bool is_cold(const plan::Plan& plan, const plan::Pass& pass, const plan::Operand& operand);

/// Looks at which large inputs are cold. It sets their routes, and gives their passes more workers
/// as far as the budget allows, up to `most_workers`. The grids stay, and so do the results' bits.
void suit_to_cold_inputs(plan::Plan& plan, const plan::Machine& machine, int most_workers);

}  // namespace headrace::exec
