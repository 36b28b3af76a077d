#include "graph/node.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_map>
#include <unordered_set>

#include "core/errors.hpp"
#include "graph/units.hpp"

namespace headrace::graph {
namespace {

thread_local Iteration current_iteration;

/// Frees a long chain one node after another, since recursion would outgrow the stack.
struct SharedNode : Node {
  explicit SharedNode(Node node) : Node(std::move(node)) {}
  SharedNode(const SharedNode&) = delete;
  SharedNode& operator=(const SharedNode&) = delete;
  ~SharedNode() {
    thread_local std::vector<NodePtr>* waiting = nullptr;
    if (waiting != nullptr) {
      std::ranges::move(arguments, std::back_inserter(*waiting));
      return;
    }
    for (waiting = &arguments; !arguments.empty();) {
      const auto last = std::move(arguments.back());
      arguments.pop_back();
    }
    waiting = nullptr;
  }
};

NodePtr shared(Node node) {
  static std::atomic<std::uint64_t> count = 0;
  node.serial = ++count;
  return std::make_shared<const SharedNode>(std::move(node));
}

/// Visits each node once, after its arguments if `enters` says so.
void walk(const std::vector<NodePtr>& roots, const std::function<bool(const NodePtr&)>& enters,
          const std::function<void(const NodePtr&)>& visit) {
  std::unordered_set<const Node*> seen;
  std::vector<std::pair<const NodePtr*, std::size_t>> path;
  const auto enter = [&](const NodePtr& node) {
    if (seen.insert(node.get()).second && enters(node)) path.emplace_back(&node, 0);
  };
  for (const auto& root : roots) {
    for (enter(root); !path.empty();) {
      const auto& node = *path.back().first;
      if (const auto next = path.back().second++; next < node->arguments.size()) {
        enter(node->arguments[next]);
      } else {
        visit(node);
        path.pop_back();
      }
    }
  }
}

}  // namespace

Iterating::Iterating(Iteration iteration) : is_outermost_(current_iteration.number == 0) {
  if (is_outermost_) current_iteration = iteration;
}

Iterating::~Iterating() {
  if (is_outermost_) current_iteration = {};
}

void check_shape(const Shape& shape) {
  if (is_addressable(shape)) return;
  if (shape.size() > max_rank) {
    fail<ProgramError>("an array may have at most {} axes, not {}", max_rank, shape.size());
  }
  fail<ProgramError>("the shape {} {}", to_string(shape),
                     std::ranges::min(shape) < 0 ? "has a negative length" : "is too large");
}

NodePtr make(Node node) {
  check_shape(node.shape);
  for (const auto& argument : node.arguments) {
    if (!node.is_view()) require_usable(*argument);
    node.depth = std::max(node.depth, argument->depth + 1);
  }
  if (node.as<Apply>() != nullptr || node.as<Cast>() != nullptr)
    node.labels = elementwise_labels(node);
  if (node.depth > max_depth) {
    fail<ProgramError>("a result may depend on a chain of at most {} operations", max_depth);
  }
  if (node.iteration.number == 0) node.iteration = current_iteration;
  return shared(std::move(node));
}

NodePtr relabelled(const Node& node, LabelsPtr labels) {
  Node same = node;
  same.labels = std::move(labels);
  return std::make_shared<const SharedNode>(std::move(same));
}

NodePtr with_arguments(const NodePtr& node, std::vector<NodePtr> arguments) {
  if (arguments == node->arguments) return node;
  Node other = *node;
  other.arguments = std::move(arguments);
  return make(std::move(other));
}

NodePtr input(std::shared_ptr<const Source> source) {
  const Layout& layout = source->layout();
  return make(
      {.operation = Input{std::move(source)}, .dtype = layout.dtype, .shape = layout.shape});
}

NodePtr constant(ops::Scalar value, DType dtype) {
  if (!ops::fits(value, dtype)) {
    fail<ProgramError>("the number {} is out of bounds for {}; cast the array to a wider dtype",
                       ops::to_text(value), to_string(dtype));
  }
  const auto rounded = ops::decode(ops::encode(value, dtype).data(), dtype);
  return make({.operation = Constant{rounded}, .dtype = dtype});
}

NodePtr kept(const NodePtr& x) {
  return x->as<Keep>() != nullptr ? x
                                  : make({.operation = Keep{},
                                          .arguments = {x},
                                          .dtype = x->dtype,
                                          .shape = x->shape,
                                          .iteration = x->iteration});
}

NodePtr with_hazard(const NodePtr& node, HazardPtr hazard) {
  Node marked = *node;
  marked.hazard = std::move(hazard);
  return shared(std::move(marked));
}

NodePtr number(ops::Scalar value) {
  return make({.operation = Constant{value}, .dtype = ops::default_dtype(value), .weak = true});
}

std::vector<NodePtr> replaced(const std::vector<NodePtr>& roots,
                              const std::function<NodePtr(const NodePtr&)>& other) {
  std::unordered_map<const Node*, NodePtr> known;
  const auto keeps = [&](const NodePtr& old) {
    const auto given = other(old);
    if (!given) return true;
    Node node = *given;
    node.labels = old->labels;
    known[old.get()] = shared(std::move(node));
    return false;
  };
  walk(roots, keeps, [&](const NodePtr& old) {
    Node node = *old;
    for (auto& argument : node.arguments) argument = known.at(argument.get());
    known[old.get()] = node.arguments != old->arguments ? shared(std::move(node)) : old;
  });
  auto result = roots;
  for (auto& root : result) root = known.at(root.get());
  return result;
}

std::vector<NodePtr> in_dependency_order(const std::vector<NodePtr>& roots) {
  std::vector<NodePtr> order;
  walk(
      roots, [](const NodePtr&) { return true; },
      [&](const NodePtr& node) { order.push_back(node); });
  return order;
}

}  // namespace headrace::graph
