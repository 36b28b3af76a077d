// Inputs that are not in the system's file cache. A disk is fastest when it has many requests at
// once, and when what it reads is not copied through that cache.
#pragma once

#include "plan/cost/pieces.hpp"

namespace headrace::exec {

/// For a large input, most of which would now come from a disk, the route that suits this plan.
std::optional<Route> cold_route(const plan::Plan& plan, const plan::Pass& pass,
                                const plan::Pass& part, const plan::Flow& flow);

struct ColdOptions {
  bool add_workers = true;
  bool join_tasks = true;   ///< Checkpoints and other ranks go by their numbers.
  bool leave_marks = true;  ///< By which the next plan knows that an input was read lately.
};

/// Sets the routes of such inputs, and gives their passes longer reads and more workers as far as
/// the budget allows. The results' bits stay. What a recent run read too goes through the cache.
void suit_to_cold_inputs(plan::Plan& plan, const plan::Machine& machine, ColdOptions options);

}  // namespace headrace::exec
