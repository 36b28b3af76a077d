// What to do differently when a plan does not fit, or reads badly. Each function adds to the
// choices, and says whether it did; planning then starts again.
#pragma once

#include "plan/group.hpp"

namespace headrace::plan {

/// Stores what cannot be a window: what is read through a reshape or by several passes, and all but
/// one of the products of a pass.
bool keep_unwindowable(const Lowered& lowered, const std::vector<Group>& groups, Choices& choices);

/// For a pass with stages that does not fit. Cuts it in two at a window.
bool split_sweep(const Pass& pass, const std::vector<Store>& stores, Choices& choices);

/// For a pass that fits in `room_bytes`. Has one stage decode what several would, and sends through
/// scratch what would otherwise be decoded again and again, or be written in crumbs.
bool improve_traffic(const Pass& pass, const Lowered& lowered, const Machine& machine,
                     std::int64_t room_bytes, Choices& choices);

}  // namespace headrace::plan
