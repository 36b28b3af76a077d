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

}  // namespace headrace
