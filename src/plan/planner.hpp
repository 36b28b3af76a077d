// Planning has three steps. Rewrites turn the graph into one whose parts each fit the machine, a
// search makes the choices that are left, and the plan is built from the graph and those choices.
#pragma once

#include "plan/lower/lower.hpp"

namespace headrace::plan {

/// Plans the outputs within the machine's budget, or throws ResourceError naming one that would do.
/// `skipped` names rewrites and steps of the search to do without, which only tests have a use for.
Plan make_plan(const std::vector<Output>& outputs, const Machine& machine,
               const std::set<std::string>& skipped = {});

/// The same, but it takes a pass for each round of a loop, which spares most of such a search.
Plan make_draft(const std::vector<Output>& outputs, const Machine& machine);
/// If not, a draft is no different from a plan.
bool has_loop(const std::vector<Output>& outputs);

/// The plan of an earlier run, whatever the search would choose now.
Plan make_plan_again(const std::vector<Output>& outputs, const Machine& machine, Choices choices);

}  // namespace headrace::plan
