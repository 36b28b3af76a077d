#include "api/common.hpp"

#include "api/access.hpp"
#include "expr/checks.hpp"
#include "expr/identity.hpp"

namespace headrace {

Common::Common(const std::vector<Array>& arrays)
    : state_(std::make_shared<State>(nodes_of(arrays))) {}

Common::State::State(const std::vector<expr::NodePtr>& arrays) {
  for (const auto& node : expr::in_dependency_order(arrays)) {
    if (const auto* input = node->as<expr::Input>()) sources_.insert(input->source);
  }
}

std::set<const expr::Node*> Common::State::common_nodes(const expr::NodePtr& root) {
  const std::scoped_lock lock(mutex_);
  std::set<const expr::Node*> common;
  for (const auto& node : expr::in_dependency_order({root})) {
    const auto* input = node->as<expr::Input>();
    const auto* apply = node->as<expr::Apply>();
    // Compiled code is known by an address, which another may come to have.
    if ((input != nullptr && !sources_.contains(input->source)) || node->is_fresh_seed() ||
        node->as<expr::Custom>() != nullptr ||
        (apply != nullptr && apply->function->compiled != nullptr))
      continue;
    if (std::ranges::all_of(node->arguments,
                            [&](const auto& each) { return common.contains(each.get()); }))
      common.insert(node.get());
  }
  return common;
}

expr::NodePtr Common::State::once(const expr::NodePtr& node, const Compute& compute) {
  const std::scoped_lock lock(mutex_);
  auto& stored = stored_[expr::fingerprint({node}, expr::Inputs::by_address)];
  if (!stored) stored = compute(node);
  if (const auto* input = stored->as<expr::Input>()) sources_.insert(input->source);
  return stored;
}

expr::NodePtr Common::State::reusing(const expr::NodePtr& root, const Compute& compute) {
  const auto common = common_nodes(root);
  const auto provisional = expr::provisional_nodes(root);
  return expr::replaced({root}, [&](const expr::NodePtr& node) {
    const bool is_costly = node->as<expr::Reduce>() != nullptr ||
                           (node->is_windowed() && node->as<expr::Join>() == nullptr);
    return is_costly && common.contains(node.get()) && !provisional.contains(node.get())
               ? once(node, compute)
               : nullptr;
  })[0];
}

expr::NodePtr Common::State::store(const expr::NodePtr& root, const Compute& compute) {
  return common_nodes(root).contains(root.get()) ? once(root, compute) : nullptr;
}

}  // namespace headrace
