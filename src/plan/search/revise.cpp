#include "plan/search/revise.hpp"
#include "plan/cost/constants.hpp"

#include <algorithm>

namespace headrace::plan {

namespace {

/// The stages that several passes would run, from the results backwards. One that may be kept is
/// taken to get a pass of its own, which may spare those before it.
std::vector<std::size_t> shared_stages(const Lowered& lowered, const std::vector<Group>& groups,
                                       const std::function<bool(const Target&)>& may_keep) {
  constexpr auto several = SIZE_MAX;
  std::map<std::size_t, std::size_t> pass_of;  // For each stage, the one that needs it.
  const auto add_readers = [&](const Group& targets, std::size_t pass) {
    for (const auto value : lowered.values_for(targets)) {
      if (!lowered.values[value].view) continue;
      for (const auto stage : lowered.fillers[lowered.values[value].store]) {
        if (auto& known = pass_of.try_emplace(stage, pass).first->second; known != pass)
          known = several;
      }
    }
  };
  for (std::size_t i = 0; i < groups.size(); ++i) add_readers(groups[i], i);
  std::vector<std::size_t> shared;
  for (auto stage = lowered.targets.size(); stage-- > 0;) {
    if (!pass_of.contains(stage)) continue;
    const bool is_kept = pass_of[stage] == several && may_keep(lowered.targets[stage]);
    if (is_kept) shared.push_back(stage);
    add_readers({stage}, is_kept ? groups.size() + stage : pass_of[stage]);
  }
  return shared;
}

}  // namespace

bool keep(const graph::Node* node, StorageChoices& choices, Shape chunks) {
  const bool was_shared = choices.shared.erase(node) > 0;
  return choices.kept.emplace(node, std::move(chunks)).second || was_shared;
}

const graph::Node* computed_in(const Store& store, const StorageChoices& choices) {
  const auto* node = store.place == Place::window ? store.origin.get() : nullptr;
  return node != nullptr && node->is_windowed() && !choices.kept.contains(node) ? node : nullptr;
}

bool keep_unwindowable(const Lowered& lowered, const std::vector<Group>& groups,
                       const Machine& machine, StorageChoices& choices) {
  const auto keep_outputs = [&](const Target& stage) {
    bool is_new = false;
    for (const auto window : stage.stores) {
      if (const auto* node = computed_in(lowered.stores[window], choices))
        is_new |= keep(node, choices);
    }
    return is_new;
  };
  for (const auto& value : lowered.values) {
    if (value.view && lowered.stores[value.store].place == Place::window &&
        value.view->selection() == nullptr) {
      choices.never_shared.insert(value.reads);
      if (keep(value.reads, choices)) return true;
    }
  }
  const auto may_keep = [&](const Target& stage) {
    // Joining again costs less than storing.
    return stage.kernel && !(choices.recomputes && kernel_of(*stage.kernel)->is_cheap_to_repeat);
  };
  const bool is_long =
      std::ranges::count_if(lowered.targets, may_keep) > most_kernels_revised_singly;
  // Passes that are added may then be fused, so a short program is looked at again after each.
  bool added = false;
  for (const auto stage : shared_stages(lowered, groups, may_keep)) {
    added |= keep_outputs(lowered.targets[stage]);
    if (added && !is_long) break;
  }
  if (added) return true;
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
