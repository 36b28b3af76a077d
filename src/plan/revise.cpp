#include "plan/revise.hpp"

#include <algorithm>

namespace headrace::plan {

bool keep(const expr::Node* node, Choices& choices, Shape chunks) {
  choices.held.erase(node);
  return choices.kept.emplace(node, std::move(chunks)).second;
}

const expr::Node* computed_in(const Store& store, const Choices& choices) {
  const auto* node = store.place == Place::window ? store.origin.get() : nullptr;
  return node != nullptr && node->is_windowed() && !choices.kept.contains(node) ? node : nullptr;
}

bool keep_unwindowable(const Lowered& lowered, const std::vector<Group>& groups, Choices& choices) {
  // One at a time, from the results backwards: storing one node may spare those before it.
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
      choices.never_held.insert(value.reads);
      if (keep(value.reads, choices)) return true;
    }
  }
  for (auto target = lowered.targets.rbegin(); target != lowered.targets.rend(); ++target) {
    const auto* node = computed_in(lowered.stores[target->stores[0]], choices);
    if (node == nullptr || readers[target->stores[0]] < 2) continue;
    // Joining again costs less than storing.
    const bool repeats = node->as<expr::Join>() != nullptr ||
                         (choices.repeats_stencils && node->as<expr::Stencil>() != nullptr);
    if (!repeats) return keep(node, choices);
  }
  for (const auto& group : groups) {
    std::vector<const expr::Node*> products;
    for (const auto stage : lowered.stages_for(group)) {
      const auto& node = lowered.targets[stage].kernel;
      if (node && node->as<expr::Product>() != nullptr) products.push_back(node.get());
    }
    if (products.size() > 1) return keep(products.end()[-2], choices);
  }
  return false;
}

bool split_sweep(const Pass& pass, const std::vector<Store>& stores, Choices& choices) {
  std::vector<const expr::Node*> nodes;  // From the last to be computed.
  for (const auto& window : pass.sweep.windows) {
    const auto& store = stores[window.store];
    if (choices.held.erase(store.origin.get()) != 0) {
      choices.never_held.insert(store.origin.get());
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
