#include "graph/node.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/errors.hpp"
#include "graph/labels.hpp"

namespace headrace::graph {
namespace {

void visit(const NodePtr& node, std::unordered_set<const Node*>& seen, std::vector<NodePtr>& out) {
  if (!seen.insert(node.get()).second) return;
  for (const auto& argument : node->arguments) visit(argument, seen, out);
  out.push_back(node);
}

}  // namespace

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
    node.labels = merged_labels(node.arguments);
  if (node.depth > max_depth) {
    fail<ProgramError>("a result may depend on a chain of at most {} operations", max_depth);
  }
  return std::make_shared<const Node>(std::move(node));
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

NodePtr with_hazard(const NodePtr& node, HazardPtr hazard) {
  Node marked = *node;
  marked.hazard = std::move(hazard);
  return std::make_shared<const Node>(std::move(marked));
}

NodePtr number(ops::Scalar value) {
  return make({.operation = Constant{value}, .dtype = ops::default_dtype(value), .weak = true});
}

std::vector<NodePtr> replaced(const std::vector<NodePtr>& roots,
                              const std::function<NodePtr(const NodePtr&)>& other) {
  std::unordered_map<const Node*, NodePtr> known;
  const auto replace = [&](const auto& self, const NodePtr& old) -> NodePtr {
    if (const auto found = known.find(old.get()); found != known.end()) return found->second;
    const auto given = other(old);
    auto node = std::make_shared<Node>(given ? *given : *old);
    node->labels = old->labels;
    for (std::size_t i = 0; !given && i < old->arguments.size(); ++i)
      node->arguments[i] = self(self, old->arguments[i]);
    return known[old.get()] = given || node->arguments != old->arguments ? node : old;
  };
  auto result = roots;
  for (auto& root : result) root = replace(replace, root);
  return result;
}

std::vector<NodePtr> in_dependency_order(const std::vector<NodePtr>& roots) {
  std::unordered_set<const Node*> seen;
  std::vector<NodePtr> order;
  for (const auto& root : roots) visit(root, seen, order);
  return order;
}

}  // namespace headrace::graph
