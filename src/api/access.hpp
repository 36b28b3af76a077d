#pragma once

#include <headrace/array.hpp>

#include "expr/node.hpp"

namespace headrace {

/// Converts between the public handle and the graph.
struct ArrayAccess {
  static Array wrap(expr::NodePtr node) { return Array(std::move(node)); }
  static const expr::NodePtr& node(const Array& array) { return array.node_; }
};

inline Array wrap(expr::NodePtr node) { return ArrayAccess::wrap(std::move(node)); }
inline const expr::NodePtr& node_of(const Array& array) { return ArrayAccess::node(array); }
inline expr::NodePtr node_or_null(const std::optional<Array>& array) {
  return array ? node_of(*array) : nullptr;
}
inline std::vector<expr::NodePtr> nodes_of(const std::vector<Array>& arrays) {
  std::vector<expr::NodePtr> nodes;
  nodes.reserve(arrays.size());
  for (const auto& array : arrays) nodes.push_back(node_of(array));
  return nodes;
}

}  // namespace headrace
