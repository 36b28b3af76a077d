// Which elements of a result are reached by some elements of an argument.
#pragma once

#include <unordered_set>

#include "graph/node.hpp"

namespace headrace::graph {

/// True for the elements of a node that depend on those which `flags` marks in one argument. Null
/// if none can. The node is no function of the table, and nothing in it has labels.
NodePtr reached(const Node& node, std::size_t argument, const NodePtr& flags);

/// Whether every element of that argument has a part in the node, whatever the values are.
bool uses_all(const Node& node, std::size_t argument);

/// The nodes of which every element has a part in some root. `nodes` is in dependency order.
std::unordered_set<const Node*> wholly_used(const std::vector<NodePtr>& roots,
                                            const std::vector<NodePtr>& nodes);

/// The name of its function if it is a row of the table, and else "".
std::string_view function_of(const Node& node);
/// `and` or `or` if it is that on booleans, by whichever name, and else "".
std::string_view connective_of(const Node& node);

}  // namespace headrace::graph
