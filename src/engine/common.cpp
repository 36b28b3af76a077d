#include "engine/common.hpp"

#include "engine/access.hpp"
#include "graph/checks/checks.hpp"
#include "graph/identity.hpp"
#include "graph/kernel.hpp"

namespace headrace {

Common::Common(const std::vector<Array>& arrays)
    : state_(std::make_shared<State>(nodes_of(arrays))) {}

Common::State::State(const std::vector<graph::NodePtr>& arrays) {
  for (const auto& node : graph::in_dependency_order(arrays)) {
    if (const auto* input = node->as<graph::Input>()) sources_.insert(input->source);
  }
}

std::set<const graph::Node*> Common::State::common_nodes(const graph::NodePtr& root) {
  const std::scoped_lock lock(mutex_);
  std::set<const graph::Node*> common;
  for (const auto& node : graph::in_dependency_order({root})) {
    const auto* input = node->as<graph::Input>();
    const auto* apply = node->as<graph::Apply>();
    // Compiled code is known by an address, which another may come to have.
    if ((input != nullptr && !sources_.contains(input->source)) || node->is_fresh_seed() ||
        (kernel_of(*node) != nullptr && kernel_of(*node)->user_code() != nullptr) ||
        (apply != nullptr && apply->function->compiled != nullptr))
      continue;
    if (std::ranges::all_of(node->arguments,
                            [&](const auto& each) { return common.contains(each.get()); }))
      common.insert(node.get());
  }
  return common;
}

graph::NodePtr Common::State::once(const graph::NodePtr& node, const Compute& compute) {
  const std::scoped_lock lock(mutex_);
  auto& stored = stored_[graph::fingerprint({node}, graph::Inputs::by_address)];
  if (!stored) stored = compute(node);
  if (const auto* input = stored->as<graph::Input>()) sources_.insert(input->source);
  return stored;
}

graph::NodePtr Common::State::reusing(const graph::NodePtr& root, const Compute& compute) {
  const auto common = common_nodes(root);
  const auto provisional = graph::provisional_nodes(root);
  return graph::replaced({root}, [&](const graph::NodePtr& node) {
    const bool is_costly = node->as<graph::Reduce>() != nullptr ||
                           (node->is_windowed() && node->as<graph::Join>() == nullptr);
    return is_costly && common.contains(node.get()) && !provisional.contains(node.get())
               ? once(node, compute)
               : nullptr;
  })[0];
}

graph::NodePtr Common::State::store(const graph::NodePtr& root, const Compute& compute) {
  return common_nodes(root).contains(root.get()) ? once(root, compute) : nullptr;
}

}  // namespace headrace
