#include "plan/search/variations.hpp"

#include <algorithm>

#include "plan/cost/estimate.hpp"
#include "plan/cost/pieces.hpp"
#include "plan/search/revise.hpp"

namespace headrace::plan {
namespace {

/// For each store, the bytes that passes stream from it.
std::vector<std::int64_t> streamed_bytes(const Plan& plan) {
  std::vector<std::int64_t> bytes(plan.stores.size());
  for (const auto& pass : plan.passes) {
    for (const auto* part : pass.parts()) {
      for (const auto& operand : part->operands) {
        if (operand.streams(Role::read)) bytes[operand.stores[0]] += whole_bytes(*part, operand);
      }
    }
  }
  return bytes;
}

std::int64_t scratch_bytes(const Plan& plan) {
  std::int64_t bytes = 0;
  for (const auto& store : plan.stores) bytes += store.place == Place::scratch ? store.bytes() : 0;
  return bytes;
}

/// For each pass, the last kernel whose results it computes several times over.
std::vector<const graph::Node*> recomputed_nodes(const Plan& plan) {
  std::vector<const graph::Node*> nodes;
  for (const auto& pass : plan.passes) {
    for (auto stage = pass.stages.rbegin(); stage != pass.stages.rend() && !pass.sweep.deep;
         ++stage) {
      const auto& store = plan.stores[stage->filling().stores[0]];
      if (stage->kernel() == nullptr || !store.origin || store.bytes() < least_varied_bytes / 4 ||
          stage->rounds * static_cast<double>(element_count(stage->extent)) <
              2 * static_cast<double>(element_count(stage->domain)))
        continue;
      nodes.push_back(store.origin.get());
      break;
    }
  }
  return nodes;
}

}  // namespace

std::vector<Variation> variations_of(const Plan& plan, const Machine& machine) {
  // Ranks keep nothing on their devices.
  const auto room =
      machine.preferred().has_own_memory && machine.ranks == 1 ? machine.budget.device / 2 : 0;
  const auto is_spilled = [](const Store& store) {
    return store.place == Place::scratch && store.bytes() >= least_varied_bytes;
  };
  std::vector<Variation> variations;
  if (std::ranges::any_of(plan.stores, [&](const Store& store) {
        return is_spilled(store) && store.bytes() <= room;
      }))
    variations.emplace_back([room](Approach& approach) { approach.stores.device = room; });
  if (std::ranges::any_of(plan.stores, [&](const Store& store) {
        return is_spilled(store) && kernel_of(*store.origin) != nullptr &&
               kernel_of(*store.origin)->is_cheap_to_repeat;
      }))
    variations.emplace_back([](Approach& approach) { approach.choices.recomputes = true; });
  if (const auto nodes = recomputed_nodes(plan); !nodes.empty()) {
    variations.emplace_back([nodes](Approach& approach) {
      for (const auto* node : nodes) keep(node, approach.choices);
    });
  }
  if (room == 0) return variations;

  // An input that stays on the device is decoded once, and crosses the bus once.
  const auto streamed = streamed_bytes(plan);
  for (std::size_t number = 0; number < plan.stores.size(); ++number) {
    const auto& store = plan.stores[number];
    if (store.source() == nullptr || store.bytes() < least_varied_bytes || store.bytes() > room ||
        streamed[number] <= store.bytes())
      continue;
    variations.emplace_back([room, input = store.origin.get()](Approach& approach) {
      approach.stores.device = room;
      approach.choices.kept.try_emplace(input);
    });
  }
  return variations;
}

bool is_better(const Plan& plan, const Plan& other, const Machine& machine, double margin) {
  const auto seconds = [&](const Plan& each) {
    return estimated_seconds(each, {}, machine.threads);
  };
  // They leave the disk out, so with less scratch it is enough not to be clearly slower.
  const auto spared = scratch_bytes(other) - scratch_bytes(plan);
  return spared > 0 ? variation_margin * seconds(plan) < seconds(other)
                    : seconds(plan) < (spared == 0 ? margin : more_scratch_margin) * seconds(other);
}

}  // namespace headrace::plan
