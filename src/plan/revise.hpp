// What to do differently when a plan does not fit. Each function adds to the
// choices, and says whether it did; planning then starts again.
#pragma once

#include "plan/group.hpp"

namespace headrace::plan {

/// Has it stored whole.
bool keep(const expr::Node* node, Choices& choices, Shape chunks = {});
/// The node whose kernel, or whose parts, fill this store, if it is a window that could be kept.
const expr::Node* computed_in(const Store& store, const Choices& choices);

/// Stores what cannot be a window: what is read through a reshape or by several passes, and all but
/// one of the products of a pass.
bool keep_unwindowable(const Lowered& lowered, const std::vector<Group>& groups, Choices& choices);

/// For a pass with stages that does not fit. Cuts it in two at a window.
bool split_sweep(const Pass& pass, const std::vector<Store>& stores, Choices& choices);

}  // namespace headrace::plan
