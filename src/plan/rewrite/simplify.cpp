#include "plan/rewrite/simplify.hpp"

#include <map>
#include <unordered_map>

#include "graph/identity.hpp"
#include "graph/kernel.hpp"

namespace headrace::plan {

std::vector<graph::NodePtr> simplify(const std::vector<graph::NodePtr>& roots) {
  using namespace graph;
  using Key = std::tuple<std::size_t, std::string, DType, Shape, std::vector<NodePtr>, Shape>;
  std::map<Key, NodePtr> distinct;
  std::unordered_map<const Node*, NodePtr> replacement;
  for (const auto& old : in_dependency_order(roots)) {
    Node node = *old;
    node.labels = nullptr;
    for (auto& argument : node.arguments) argument = replacement.at(argument.get());
    if (node.as<Cast>() != nullptr && node.dtype == node.arguments[0]->dtype) {
      replacement[old.get()] = node.arguments[0];
      continue;
    }
    auto& shared =
        distinct[{node.operation.index(), kernel_of(node) != nullptr ? kernel_of(node)->name() : "",
                  node.dtype, node.shape, node.arguments, details(node)}];
    if (!shared)
      shared = node.arguments == old->arguments && !old->labels ? old : make(std::move(node));
    replacement[old.get()] = shared;
  }
  std::vector<NodePtr> result;
  result.reserve(roots.size());
  for (const auto& root : roots) result.push_back(replacement.at(root.get()));
  return result;
}

}  // namespace headrace::plan
