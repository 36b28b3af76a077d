#pragma once

#include <headrace/array.hpp>

#include "graph/labels.hpp"

namespace headrace {

/// Converts between the public handle and the graph.
struct ArrayAccess {
  static Array wrap(graph::NodePtr node) { return Array(std::move(node)); }
  static const graph::NodePtr& node(const Array& array) { return array.node_; }
};

inline Array wrap(graph::NodePtr node) { return ArrayAccess::wrap(std::move(node)); }
inline const graph::NodePtr& node_of(const Array& array) { return ArrayAccess::node(array); }
inline graph::NodePtr node_or_null(const std::optional<Array>& array) {
  return array ? node_of(*array) : nullptr;
}
inline std::vector<graph::NodePtr> nodes_of(const std::vector<Array>& arrays) {
  std::vector<graph::NodePtr> nodes;
  nodes.reserve(arrays.size());
  for (const auto& array : arrays) nodes.push_back(node_of(array));
  return nodes;
}

/// Options with numbers for the names of axes.
template <class Options>
Options numbered(Options options, const Array& x) {
  options.axis = graph::numbered(options.axis, *node_of(x));
  return options;
}

}  // namespace headrace
