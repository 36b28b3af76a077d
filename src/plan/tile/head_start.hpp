// Sharing a pass between a GPU and the cores, which have their part mostly done when it has
// started.
//
// Each has a plan of its own, and takes one stretch of one axis: the GPU the first, as rank 0, and
// the cores the last. The GPU also runs the plan's other passes. Neither plan may have
// intermediates, so no value that one device computes is compared with the other's. The stretches
// follow from the planner's fixed figures, so the bits depend on neither timing nor measured rates.
#pragma once

#include "plan/cost/estimate.hpp"
#include "plan/lower/lower.hpp"

namespace headrace::plan {

struct HeadStart {
  Plan plan;  ///< The cores'.
  std::size_t pass = 0;
  Machine machine;
  /// Whether the pass could not be cut so finely that they are done when the GPU starts.
  bool is_too_long = false;

  const Pass& shared() const { return plan.passes[pass]; }
  /// The cores' part of that.
  double share() const;
  /// Their buffers, and the states of both.
  std::int64_t host_bytes() const;
};

/// `alone` is the plan for the cores without a GPU, and `sketch` that for the GPU. Nothing if no
/// pass can be shared. Throws ResourceError if half the budget is too little for the cores.
std::optional<HeadStart> head_start_for(const std::vector<Output>& outputs, Machine cores,
                                        const Plan& alone, const Plan& sketch);

/// Divides the pass of a GPU's plan that has the same results. False if there is none.
bool leave_room(Plan& plan, const HeadStart& head_start);

/// From start to finish. The plan has left room.
double estimated_seconds(const Plan& plan, const HeadStart& head_start, const Rates& rates,
                         int cores);

}  // namespace headrace::plan
