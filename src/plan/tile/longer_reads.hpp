// Longer reads for a finished plan. Each launch of a kernel stays as it was, and so do the bits.
#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// On a device with its own memory pieces grow within their tile, and on the CPU a tile takes in
/// more pieces, in the same order. False if they cannot.
bool double_reads(Pass& pass, bool join_tasks);

/// The bus carries long pieces faster, but only while the pinned buffers stay in the host's last
/// cache, of `cache_bytes`. This is for long passes that only upload, and as far as budgets allow.
void suit_to_cache(Plan& plan, const Machine& machine, std::int64_t cache_bytes);

}  // namespace headrace::plan
