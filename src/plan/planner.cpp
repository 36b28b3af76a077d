#include "plan/planner.hpp"

#include <algorithm>

#include "plan/build.hpp"
#include "plan/rewrite/rewrites.hpp"
#include "plan/search/loops.hpp"
#include "plan/search/search.hpp"

namespace headrace::plan {
namespace {

std::vector<Output> rewritten_outputs(std::vector<Output> outputs, const Machine& machine,
                                      const Choices& choices) {
  const auto roots = rewrite(roots_of(outputs), choices.rewrites, {machine, choices.limits});
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].node = roots[i];
  return outputs;
}

bool has_users_function(const std::vector<Output>& outputs) {
  return std::ranges::any_of(graph::in_dependency_order(roots_of(outputs)), [](const auto& node) {
    const auto* apply = node->template as<graph::Apply>();
    return apply != nullptr &&
           (apply->function->user != nullptr || apply->function->compiled != nullptr);
  });
}

Plan with_warnings(Plan plan, const std::vector<Output>& outputs) {
  for (const auto& node : graph::in_dependency_order(roots_of(outputs))) {
    if (!node->warning.empty() && std::ranges::count(plan.warnings, node->warning) == 0)
      plan.warnings.push_back(node->warning);
  }
  return plan;
}

}  // namespace

Plan make_plan(const std::vector<Output>& outputs, const Machine& machine,
               const std::set<std::string>& skipped) {
  Choices choices{rewrite_names()};
  std::erase_if(choices.rewrites, [&](const std::string& name) { return skipped.contains(name); });
  for (const auto& device : machine.devices) {
    const bool may_fall_back =
        device->lacks_arithmetic || (device->implements_fused && has_users_function(outputs));
    choices.limits.push_back(machine.limits_on(*device, may_fall_back));
  }
  const auto fitting = rewritten_outputs(outputs, machine, choices);
  search(fitting, machine, skipped, choices);
  return with_warnings(build_plan(fitting, machine, std::move(choices)), outputs);
}

Plan make_draft(const std::vector<Output>& outputs, const Machine& machine) {
  return make_plan(outputs, machine, {"rounds"});
}

bool has_loop(const std::vector<Output>& outputs) {
  StorageChoices unused;
  return cut_rounds(outputs, 1, unused);
}

Plan make_plan_again(const std::vector<Output>& outputs, const Machine& machine, Choices choices) {
  const auto fitting = rewritten_outputs(outputs, machine, choices);
  return with_warnings(build_plan(fitting, machine, std::move(choices)), outputs);
}

}  // namespace headrace::plan
