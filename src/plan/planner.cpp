#include "plan/planner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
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

struct Sought {
  Sought(const std::vector<Output>& outputs, const Machine& machine,
         const std::set<std::string>& skipped) {
    std::erase_if(choices.rewrites,
                  [&](const std::string& name) { return skipped.contains(name); });
    for (const auto& device : machine.devices) {
      const bool may_fall_back =
          device->lacks_arithmetic || (device->implements_fused && has_users_function(outputs));
      choices.limits.push_back(machine.limits_on(*device, may_fall_back));
    }
    fitting = rewritten_outputs(outputs, machine, choices);
    shortfall = search(fitting, machine, skipped, choices);
  }

  Choices choices{rewrite_names()};
  std::vector<Output> fitting;
  std::optional<Shortfall> shortfall;
};

/// Rewrites make their parts larger as the budget grows, so only a search shows that one will do.
/// It is in whole MiB, of which one is enough for the streaming that a later run of a program adds.
Budget sufficient_budget(const std::vector<Output>& outputs, Machine machine, Budget need) {
  const Budget& budget = machine.budget;
  for (std::optional<Shortfall> shortfall{{need}}; shortfall;) {
    const bool names_none = budget.covers(shortfall->need);
    const auto grown = [&](std::int64_t has, std::int64_t needs) {
      return needs <= has && !names_none ? has : round_up(std::max(needs, has + has / 8 + 1), MiB);
    };
    machine.budget = {grown(budget.host, shortfall->need.host),
                      grown(budget.device, shortfall->need.device)};
    if (budget.host + budget.device > std::int64_t{1} << 42) break;
    shortfall = Sought(outputs, machine, {"rounds", "variations", "last resort"}).shortfall;
  }
  return budget;
}

[[noreturn]] void refuse(const Machine& machine, const Budget& enough, const std::string& cause) {
  std::string message;
  const auto add = [&](std::string_view memory, std::int64_t has, std::int64_t needs) {
    if (needs <= has) return;
    message += fmt::format("{}{} of {} memory is too little for this program: {} {}{}MiB would do",
                           message.empty() ? "" : "; ", format_bytes(has), memory,
                           in_own_words(fmt::format("--{}-memory", memory)),
                           front_end() == FrontEnd::command ? "" : "at ", ceil_div(needs, MiB));
  };
  add("host", machine.budget.host * machine.gpus, enough.host * machine.gpus);
  add("device", machine.budget.device, enough.device);
  throw ResourceError(message + cause);
}

}  // namespace

Plan make_plan(const std::vector<Output>& outputs, const Machine& machine,
               const std::set<std::string>& skipped) {
  Sought sought(outputs, machine, skipped);
  if (const auto& shortfall = sought.shortfall)
    refuse(machine, sufficient_budget(outputs, machine, shortfall->need), shortfall->cause);
  return with_warnings(build_plan(sought.fitting, machine, std::move(sought.choices)), outputs);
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
