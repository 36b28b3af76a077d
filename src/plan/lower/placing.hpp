// Where passes run, where intermediates lie, and for how long.
#pragma once

#include "plan/lower/group.hpp"

namespace headrace::plan {

/// The last of the machine's devices that has all the group's kernels.
const DevicePtr& device_of(const Lowered& lowered, const Group& group, const Machine& machine);

/// Moves them from scratch to memory, as far as the allowance goes, and returns the most that they
/// then hold at once. The smallest come first: they spare the most reading for what they take.
Budget place_stores(Lowered& lowered, const std::vector<Group>& groups, const Machine& machine,
                    const Budget& allowance);

/// For a store as lowering has left it. Only an intermediate in scratch can go elsewhere.
void put_in(Store& store, Place place);

/// Sets the first and the last pass of each store, whether it is a copy, and the most that the
/// intermediates hold at once.
void note_lifetimes(Plan& plan);

}  // namespace headrace::plan
