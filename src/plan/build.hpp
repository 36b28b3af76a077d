// Makes the plan that a record of choices stands for. Nothing here looks at a cost.
#pragma once

#include "plan/lower/lower.hpp"

namespace headrace::plan {

/// The outputs have been rewritten as the choices say. Of the machine, only its devices and its
/// ranks count.
Plan build_plan(const std::vector<Output>& outputs, const Machine& machine, Choices choices);

/// Gives a pass that has just been fused its sweep and its tiles.
void cut_as_chosen(Pass& pass, const PassChoices& chosen, const std::vector<Store>& stores,
                   const Machine& machine);

/// What `build_plan` needs to make this pass again.
PassChoices choices_of(const Pass& pass, const std::vector<std::size_t>& targets,
                       const Machine& machine);

}  // namespace headrace::plan
