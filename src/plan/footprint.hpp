// The size of every buffer of a pass. The planner adds them up to prove the budgets, and the
// scheduler carves exactly these from memory that was allocated beforehand.
#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// Every size here is a multiple of this.
constexpr std::int64_t buffer_alignment = 256;
/// Of the place where a decoder says whether its chunks were sound.
constexpr std::int64_t verdict_bytes = buffer_alignment;

/// What the operand's residence calls for.
std::int64_t buffer_bytes(const Pass& pass, const Operand& operand);
/// 0 unless it is a state that needs merging.
std::int64_t tally_bytes(const Pass& pass, const Operand& operand);
/// One of a worker's two pinned buffers.
std::int64_t staging_bytes(const Pass& pass);

struct Footprint {
  Budget lasting;  ///< What keeps its contents from one block to the next.
  Budget passing;  ///< What the stages of a sweep take turns with.
};
/// Leaves out its stages and windows.
Footprint own_footprint(const Pass& pass, const Machine& machine);
/// The device memory that the stages which run ahead take turns with, beside the others'.
std::int64_t ahead_bytes(const Pass& pass);
/// Without a staged device, all of it is host memory.
Budget footprint(const Pass& pass, const Machine& machine);

}  // namespace headrace::plan
