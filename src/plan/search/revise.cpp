#include "plan/search/revise.hpp"

#include <algorithm>

namespace headrace::plan {

bool keep(const graph::Node* node, StorageChoices& choices, Shape chunks) {
  choices.shared.erase(node);
  return choices.kept.emplace(node, std::move(chunks)).second;
}

const graph::Node* computed_in(const Store& store, const StorageChoices& choices) {
  const auto* node = store.place == Place::window ? store.origin.get() : nullptr;
  return node != nullptr && node->is_windowed() && !choices.kept.contains(node) ? node : nullptr;
}

bool keep_unwindowable(const Lowered& lowered, const std::vector<Group>& groups,
                       const Machine& machine, StorageChoices& choices) {
  // One at a time, from the results backwards: storing one node may spare those before it.
  const auto keep_outputs = [&](const Target& stage) {
    bool added = false;
    for (const auto window : stage.stores) {
      if (const auto* node = computed_in(lowered.stores[window], choices))
        added |= keep(node, choices);
    }
    return added;
  };
  std::map<std::size_t, int> readers;
  for (const auto& group : groups) {
    std::set<std::size_t> windows;
    for (const auto stage : lowered.stages_for(group))
      windows.insert(lowered.targets[stage].stores[0]);
    for (const auto window : windows) ++readers[window];
  }
  for (const auto& value : lowered.values) {
    if (value.view && lowered.stores[value.store].place == Place::window &&
        value.view->selection() == nullptr) {
      choices.never_shared.insert(value.reads);
      if (keep(value.reads, choices)) return true;
    }
  }
  for (auto target = lowered.targets.rbegin(); target != lowered.targets.rend(); ++target) {
    if (readers[target->stores[0]] < 2) continue;
    // Joining again costs less than storing.
    if (!target->kernel || (choices.recomputes && kernel_of(*target->kernel)->is_cheap_to_repeat))
      continue;
    if (keep_outputs(*target)) return true;
  }
  for (const auto& group : groups) {
    std::vector<const Target*> sums;
    std::vector<const Target*> kernels;
    for (const auto stage : lowered.stages_for(group)) {
      const auto& target = lowered.targets[stage];
      if (target.kernel) kernels.push_back(&target);
      if (target.kernel && kernel_of(*target.kernel)->depth > 0) sums.push_back(&target);
    }
    if (sums.size() > 1) return keep_outputs(*sums.end()[-2]);
    const auto device_for = [&](const Target* target) {
      return machine.device_for(*kernel_of(*target->kernel));
    };
    for (auto target = kernels.rbegin(); target != kernels.rend(); ++target) {
      if (device_for(*target) != device_for(kernels.back()) && keep_outputs(**target)) return true;
    }
  }
  return false;
}

bool split_sweep(const Pass& pass, const std::vector<Store>& stores, StorageChoices& choices) {
  std::vector<const graph::Node*> nodes;  // From the last to be computed.
  for (const auto& window : pass.sweep.windows) {
    const auto& store = stores[window.store];
    if (choices.shared.erase(store.origin.get()) != 0) {
      choices.never_shared.insert(store.origin.get());
      return true;
    }
  }
  for (const auto& window : pass.sweep.windows) {
    const auto* node = computed_in(stores[window.store], choices);
    if (node != nullptr && window.tangled) return keep(node, choices);
    if (node != nullptr) nodes.push_back(node);
  }
  return !nodes.empty() && keep(nodes[nodes.size() / 2], choices);
}

}  // namespace headrace::plan
