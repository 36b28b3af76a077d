// Sharing a plan out among the ranks of a job, which all have the same one.
//
// Each rank takes the tasks, or the blocks, in one stretch of one axis, so it writes one box of
// each output. Accumulators that span the axis are merged in the order of the ranks, and the first
// rank writes them. Intermediates in memory are united after their pass. Those in scratch are the
// first rank's alone, and so are the passes that use them, unless the ranks are the GPUs of one
// process.
#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// How many times longer than an even share the longest is, if the best axis is divided.
double imbalance(const Shape& cells, int ranks);

/// Of a pass's tasks or blocks. A scan carries its state along the sweep, so that axis counts as
/// one.
Shape divisible_cells(const Grid& grid, const Sweep& sweep, bool scans);

/// Sets the division of each pass.
void divide(Plan& plan, int ranks);

/// The box that each rank writes of an output, or none unless it is written in boxes, by several.
std::vector<Box> written_boxes(const Plan& plan, std::size_t output);

/// The axis of `to` that is this axis of `from`. They differ only in axes of length one.
std::size_t same_axis(const Shape& from, std::size_t axis, const Shape& to);

/// A digest of all that must agree for ranks to work together, or a run to take up another's state.
std::string outline(const Plan& plan);

}  // namespace headrace::plan
