#include "plan/placing.hpp"

#include <algorithm>

#include "plan/footprint.hpp"

namespace headrace::plan {
namespace {

/// What a worker needs to gather scattered elements from a scratch file.
constexpr std::int64_t gather_bytes = 64 * KiB;

}  // namespace

Budget place_stores(Lowered& lowered, const std::vector<Group>& groups, const Machine& machine,
                    const Budget& allowance) {
  auto& stores = lowered.stores;
  std::vector<std::pair<std::size_t, std::size_t>> lives(stores.size());
  // Ranks unite their intermediates on the host.
  std::vector<bool> addressable(stores.size(), machine.staged && machine.ranks == 1);
  for (std::size_t number = 0; number < groups.size(); ++number) {
    for (const auto target : groups[number]) {
      for (const auto store : lowered.targets[target].stores) lives[store].first = number;
    }
    for (const auto& load : lowered.loads_for(groups[number])) {
      lives[load.store].second = number;
      if (!load.view.linear()) addressable[load.store] = false;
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
    const bool on_host = store.origin->as<expr::Reduce>() != nullptr && reserve(&Budget::host);
    if (!on_host && addressable[number] && reserve(&Budget::device)) {
      store.place = Place::device;
    } else if (on_host || reserve(&Budget::host)) {
      store.place = Place::host;
      store.layout.in_memory = true;
    } else {
      const auto chunk = byte_count(store.layout.chunks, store.layout.dtype);
      store.layout.spare_bytes =
          std::max({store.layout.spare_bytes, chunk, std::min(store.bytes(), gather_bytes)});
      continue;
    }
    store.layout.chunks.clear();
  }
  return most;
}

void note_lifetimes(Plan& plan) {
  const auto reads_or_copies = [&](const Operand& operand) {
    return operand.role == Role::read ||
           (operand.role == Role::write && plan.stores[operand.stores[0]].place == Place::device &&
            plan.stores[operand.stores[0]].origin->as<expr::Input>() != nullptr);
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
}

}  // namespace headrace::plan
