// What to do differently when a plan reads or writes badly. It adds to the choices, as revise.hpp
// does.
#pragma once

#include "plan/search/revise.hpp"

namespace headrace::plan {

/// For a pass that fits in `room_bytes`. Has one stage decode what several would, and sends through
/// scratch what would otherwise be decoded again and again, or be written in crumbs.
bool improve_traffic(const Pass& pass, const Lowered& lowered, const Machine& machine,
                     std::int64_t room_bytes, StorageChoices& choices);

}  // namespace headrace::plan
