// Where intermediates lie, and for how long.
#pragma once

#include "plan/group.hpp"

namespace headrace::plan {

/// Moves them from scratch to memory, as far as the allowance goes, and returns the most that they
/// then hold at once. The smallest come first: they spare the most reading for what they take.
Budget place_stores(Lowered& lowered, const std::vector<Group>& groups, const Machine& machine,
                    const Budget& allowance);

/// Sets the first and the last pass of each store, and whether it is a copy.
void note_lifetimes(Plan& plan);

}  // namespace headrace::plan
