// The size of every buffer of a pass. The planner adds them up to prove the budgets, and the
// scheduler carves exactly these from memory that was allocated beforehand.
#pragma once

#include <array>

#include "plan/plan.hpp"

namespace headrace::plan {

using graph::buffer_alignment;
/// Of the place where a decoder says whether its chunks were sound.
constexpr std::int64_t verdict_bytes = buffer_alignment;

/// What the operand's residence calls for.
std::int64_t buffer_bytes(const Pass& pass, const Operand& operand);
/// 0 unless it is a state that needs merging.
std::int64_t accumulator_bytes(const Pass& pass, const Operand& operand);
/// One of a worker's two pinned buffers.
std::int64_t staging_bytes(const Pass& pass);

struct BufferSizes {
  Budget lasting;  ///< What keeps its contents from one block to the next.
  Budget passing;  ///< What the stages of a sweep take turns with.
};
/// Leaves out its stages and windows.
BufferSizes own_buffers_of(const Pass& pass);
/// What the parts of a channel take turns with.
struct Channel {
  Budget buffers{};
  int streams = 0;
};
std::array<Channel, channel_count> channels_of(const Pass& pass);
/// Unless its device has memory of its own, all of it is host memory.
Budget buffers_of(const Pass& pass);

}  // namespace headrace::plan
