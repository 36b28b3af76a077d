#include "plan/tile/head_start.hpp"

#include <algorithm>
#include <cmath>

#include "plan/planner.hpp"

namespace headrace::plan {
namespace {

/// Of the time that a GPU takes to start and to stop, the part before its first pass.
constexpr double starting_share = 0.6;
/// What a second plan, its memory and a slower start of the GPU take.
constexpr double head_start_seconds = 0.02;
/// How many times as long as that start their part may take.
constexpr double most_lateness = 1.03;
/// The cores take one of at most so many even stretches.
constexpr double most_stretches = 32;
/// Each device's states take fresh memory, and the result is finished on one thread.
constexpr std::int64_t most_state_bytes = 32 * MiB;

bool has_intermediates(const Plan& plan) {
  return std::ranges::any_of(plan.stores, [](const Store& store) {
    return store.is_intermediate() || store.place == Place::derived;
  });
}

std::int64_t state_bytes(const Pass& pass) {
  std::int64_t bytes = 0;
  for (const auto& operand : pass.operands) {
    if (operand.role == Role::state)
      bytes += element_count(restrict_to(pass.domain, operand.varying)) * operand.planes() *
               operand.item_bytes;
  }
  return bytes;
}

/// Equal for passes of two plans only if they give the same results, in the same order.
std::string results_of(const Plan& plan, const Pass& pass) {
  Digest digest;
  digest.add(pass.domain);
  for (const auto& operand : pass.operands) {
    if (operand.role != Role::write && operand.role != Role::state) continue;
    digest.add(restrict_to(pass.domain, operand.varying));
    digest.add(Shape{static_cast<int>(operand.role), operand.item_bytes, operand.groups});
    for (const auto number : operand.stores) {
      const auto& store = plan.stores[number];
      digest.add(store.place == Place::alarm ? store.origin->as<graph::Guard>()->message
                                             : std::to_string(store.output));
    }
  }
  return digest.hex();
}

/// Its number, or that of all the passes.
std::size_t pass_with(const Plan& plan, const std::string& results) {
  if (has_intermediates(plan)) return plan.passes.size();
  return std::ranges::find_if(plan.passes,
                              [&](const Pass& pass) {
                                return !pass.carries() && pass.device == plan.device &&
                                       results_of(plan, pass) == results;
                              }) -
         plan.passes.begin();
}

}  // namespace

double HeadStart::share() const {
  return static_cast<double>(element_count(shared().share(1).extent)) /
         static_cast<double>(element_count(shared().domain));
}

std::int64_t HeadStart::host_bytes() const { return plan.buffers.host + 2 * state_bytes(shared()); }

std::optional<HeadStart> head_start_for(const std::vector<Output>& outputs, Machine cores,
                                        const Plan& alone, const Plan& sketch) {
  const Rates fixed;
  const auto seconds = [&](const Plan& plan, const Pass& pass) {
    return pass_seconds(plan, pass, fixed, cores.threads);
  };
  if (alone.passes.empty() || has_intermediates(alone)) return std::nullopt;
  const auto& longest = *std::ranges::max_element(
      alone.passes, {}, [&](const Pass& pass) { return seconds(alone, pass); });
  const auto results = results_of(alone, longest);
  if (pass_with(sketch, results) == sketch.passes.size() ||
      state_bytes(longest) > std::min(most_state_bytes, cores.budget.host / 8))
    return std::nullopt;

  // Beside the workers that feed a GPU, the cores gain nothing. So they should be done by its
  // start.
  const double stretches = seconds(alone, longest) / (starting_share * fixed.gpu_startup_seconds);
  cores.ranks = static_cast<int>(std::ceil(std::clamp(stretches, 2.0, most_stretches)));
  cores.threads = std::max(1, cores.threads - 1);  // The GPU takes a core to start.
  cores.budget.host = cores.budget.host / 2 - 2 * state_bytes(longest);
  HeadStart head_start{make_plan(outputs, cores), 0, cores};
  auto& passes = head_start.plan.passes;
  head_start.pass = pass_with(head_start.plan, results);
  if (head_start.pass == passes.size() || head_start.shared().division.ranks() == 1)
    return std::nullopt;
  auto division = head_start.shared().division;
  division.starts.erase(division.starts.begin() + 1, division.starts.end() - 2);
  for (auto& pass : passes) pass.division = {};
  passes[head_start.pass].division = division;
  head_start.is_too_long = head_start.share() * stretches > most_lateness;
  return head_start;
}

bool leave_room(Plan& plan, const HeadStart& head_start) {
  const auto number = pass_with(plan, results_of(head_start.plan, head_start.shared()));
  if (number == plan.passes.size()) return false;
  plan.passes[number].division = head_start.shared().division;
  return true;
}

double estimated_seconds(const Plan& plan, const HeadStart& head_start, const Rates& rates,
                         int cores) {
  const auto& shared = *std::ranges::max_element(
      plan.passes, {}, [](const Pass& pass) { return pass.division.ranks(); });
  const double whole = pass_seconds(plan, shared, rates, cores);
  const double on_cores =
      head_start.share() * pass_seconds(head_start.plan, head_start.shared(), rates, cores) -
      starting_share * rates.gpu_startup_seconds;
  return estimated_seconds(plan, rates, cores) - whole + (1 - head_start.share()) * whole +
         std::max(on_cores, 0.0) + head_start_seconds;
}

}  // namespace headrace::plan
