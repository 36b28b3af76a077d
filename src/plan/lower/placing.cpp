#include "plan/lower/placing.hpp"

#include <algorithm>

#include "plan/lower/fuse.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::plan {
namespace {

/// What a worker needs to gather scattered elements from a scratch file.
constexpr std::int64_t gather_bytes = 64 * KiB;

bool has_kernels(const DeviceModel& device, const Lowered& lowered, const Group& group) {
  const auto has = [&](const Group& targets) {
    if (const auto& node = lowered.targets[targets.front()].kernel)
      return device.implements(*kernel_of(*node));
    return !device.implements_fused ||
           device.implements_fused(fused_kernel(lowered, targets, device));
  };
  return has(group) && std::ranges::all_of(lowered.stages_for(group),
                                           [&](std::size_t stage) { return has({stage}); });
}

}  // namespace

const DevicePtr& device_of(const Lowered& lowered, const Group& group, const Machine& machine) {
  auto number = machine.devices.size() - 1;
  while (number > 0 && !has_kernels(*machine.devices[number], lowered, group)) --number;
  return machine.devices[number];
}

void put_in(Store& store, Place place) {
  if (store.place != Place::scratch) return;
  store.place = place;
  auto& layout = store.layout;
  layout.in_memory = place == Place::host;
  if (place != Place::scratch) return layout.chunks.clear();
  layout.spare_bytes = std::max({layout.spare_bytes, byte_count(layout.chunks, layout.dtype),
                                 std::min(store.bytes(), gather_bytes)});
}

Budget place_stores(Lowered& lowered, const std::vector<Group>& groups, const Machine& machine,
                    const Budget& allowance) {
  auto& stores = lowered.stores;
  std::vector<std::pair<std::size_t, std::size_t>> lives(stores.size());
  // Ranks unite their intermediates on the host.
  std::vector<bool> addressable(stores.size(),
                                machine.preferred().has_own_memory && machine.ranks == 1);
  for (std::size_t number = 0; number < groups.size(); ++number) {
    const bool on_host = !device_of(lowered, groups[number], machine)->has_own_memory;
    for (const auto target : groups[number]) {
      for (const auto store : lowered.targets[target].stores) {
        lives[store].first = number;
        if (on_host) addressable[store] = false;
      }
    }
    for (const auto& load : lowered.loads_for(groups[number])) {
      lives[load.store].second = number;
      if (on_host || !load.view.linear()) addressable[load.store] = false;
    }
  }
  for (std::size_t store = 0; store < stores.size(); ++store) {
    for (const auto& base : stores[store].bases)
      addressable[store] = addressable[base.store] = false;
  }
  std::vector<std::size_t> waiting;
  for (std::size_t store = 0; store < stores.size(); ++store) {
    if (stores[store].place == Place::scratch) waiting.push_back(store);
  }
  std::ranges::stable_sort(waiting, {}, [&](std::size_t store) { return stores[store].bytes(); });

  Budget most;
  std::vector<Budget> held(groups.size());
  for (const auto number : waiting) {
    auto& store = stores[number];
    const auto during = std::span(held).subspan(lives[number].first,
                                                lives[number].second - lives[number].first + 1);
    const auto reserve = [&](std::int64_t Budget::*memory) {
      const auto bytes = round_up(store.bytes(), buffer_alignment);
      const auto peak = std::ranges::max(during, {}, memory).*memory + bytes;
      if (peak > allowance.*memory) return false;
      for (auto& each : during) each.*memory += bytes;
      most.*memory = std::max(most.*memory, peak);
      return true;
    };
    // The host finishes a reduction, so its result goes to the device only to stay out of scratch.
    const bool on_host = store.origin->as<graph::Reduce>() != nullptr && reserve(&Budget::host);
    if (!on_host && addressable[number] && reserve(&Budget::device)) {
      put_in(store, Place::device);
    } else {
      put_in(store, on_host || reserve(&Budget::host) ? Place::host : Place::scratch);
    }
  }
  return most;
}

void note_lifetimes(Plan& plan) {
  const auto reads_or_copies = [&](const Operand& operand) {
    return operand.role == Role::read ||
           (operand.role == Role::write && plan.stores[operand.stores[0]].place == Place::device &&
            plan.stores[operand.stores[0]].origin->as<graph::Input>() != nullptr);
  };
  for (std::size_t number = 0; number < plan.passes.size(); ++number) {
    const auto& pass = plan.passes[number];
    const bool only_copies =
        pass.stages.empty() && std::ranges::all_of(pass.operands, reads_or_copies);
    for (const auto* part : pass.parts()) {
      for (const auto& operand : part->operands) {
        for (const auto used : operand.stores) {
          auto& store = plan.stores[used];
          if (operand.role != Role::read) store.first_pass = number;
          if (operand.role == Role::write) store.is_copy = only_copies;
          store.last_pass = number;
          if (operand.role == Role::read && store.place != Place::derived) continue;
          for (const auto& base : store.bases) plan.stores[base.store].last_pass = number;
        }
      }
    }
  }
  std::vector<Budget> changes(plan.passes.size() + 1);
  for (const auto& store : plan.stores) {
    if ((store.place != Place::host && store.place != Place::device) || store.within) continue;
    const auto memory = store.place == Place::host ? &Budget::host : &Budget::device;
    changes[store.first_pass].*memory += round_up(store.bytes(), buffer_alignment);
    changes[store.last_pass + 1].*memory -= round_up(store.bytes(), buffer_alignment);
  }
  Budget held;
  plan.intermediates = {};
  for (const auto& change : changes)
    plan.intermediates = larger(plan.intermediates, held = held + change);
}

}  // namespace headrace::plan
