#include "parse/loop.hpp"

#include <utility>

namespace headrace::parse {

Loop::Loop(Scope& scope, fn::Evaluator& evaluator, std::int64_t count)
    : scope_(scope),
      evaluator_(evaluator),
      outer_(std::exchange(evaluator.carrier, this)),
      outer_use_(scope.on_use),
      iteration_{0, count} {
  scope.on_use = [this](const std::string& name, std::size_t assignment) {
    if (assignment <= iteration_began_) inherited_.insert(name);
    if (iteration_.number > 1 && assignment <= iteration_began_)
      (assignment > began_ ? carried_ : constants_).insert(name);
    const bool stays_a_result = is_testing && assignment > began_ && inherited_.contains(name);
    return (!outer_use_ || outer_use_(name, assignment)) && !stays_a_result;
  };
}

Loop::~Loop() {
  scope_.on_use = std::move(outer_use_);
  evaluator_.carrier = outer_;
}

void Loop::begin_iteration() {
  apply_replacements();
  stored_.clear();
  // After `y = new`, the next `new` is what will be carried.
  std::set<NodePtr> nodes;
  scope_.for_each_array([&](const std::string& name, const NodePtr& node) {
    if (carried_.contains(name)) nodes.insert(node);
  });
  scope_.for_each_array([&](const std::string& name, const NodePtr& node) {
    if (nodes.contains(node)) carried_.insert(name);
  });
  evaluator_.forget_masks();
  iteration_began_ = scope_.clock();
  ++iteration_.number;
  iterating_.reset();
  iterating_.emplace(iteration_);
}

std::vector<NodePtr> Loop::carried() {
  auto all = outer_ != nullptr ? outer_->carried() : std::vector<NodePtr>();
  const auto is_costly = [](const NodePtr& node) {
    return node->is_one_of<graph::Reduce, graph::KernelCall>();
  };
  scope_.for_each_array([&](const std::string& name, const NodePtr& node) {
    if (element_count(node->shape) == 0 || std::ranges::count(all, node) > 0) return;
    if (carried_.contains(name)
            ? !graph::under_views(node).first->arguments.empty()
            : constants_.contains(name) &&
                  std::ranges::any_of(graph::in_dependency_order({node}), is_costly))
      all.push_back(node);
  });
  return all;
}

void Loop::replace(const std::map<NodePtr, NodePtr>& stored) {
  if (outer_ != nullptr) outer_->replace(stored);
  stored_.insert(stored.begin(), stored.end());
  apply_replacements();
}

void Loop::apply_replacements() {
  if (stored_.empty()) return;
  std::vector<NodePtr> all;
  scope_.for_each_array(
      [&](const std::string& /*name*/, const NodePtr& node) { all.push_back(node); });
  all = graph::replaced(all, [&](const NodePtr& node) {
    return stored_.contains(node) ? stored_.at(node) : nullptr;
  });
  auto next = all.begin();
  scope_.for_each_array([&](const std::string& /*name*/, NodePtr& node) { node = *next++; });
}

}  // namespace headrace::parse
