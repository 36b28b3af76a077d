// What to do differently when a plan does not fit. Each function adds to the
// choices, and says whether it did; planning then starts again.
#pragma once

#include "plan/lower/group.hpp"

namespace headrace::plan {

/// Has it stored whole.
bool keep(const graph::Node* node, StorageChoices& choices, Shape chunks = {});
/// The node whose kernel, or whose parts, fill this store, if it is a window that could be kept.
const graph::Node* computed_in(const Store& store, const StorageChoices& choices);

/// Stores what cannot be a window: what is read through a reshape or by several passes, all but one
/// of a pass's kernels that have a depth, and what goes from one device to another.
bool keep_unwindowable(const Lowered& lowered, const std::vector<Group>& groups,
                       const Machine& machine, StorageChoices& choices);

/// For a pass with stages that does not fit. Cuts it in two at a window.
bool split_sweep(const Pass& pass, const std::vector<Store>& stores, StorageChoices& choices);

}  // namespace headrace::plan
