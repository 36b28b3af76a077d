// What can be computed of a program while its inputs are still growing along their first axis.
#pragma once

#include <unordered_map>

#include "graph/node.hpp"

namespace headrace::graph {

/// A node is *framewise* if each of its rows along axis 0 is settled by a few frames. However long
/// the inputs are, it is then the start of one endless sequence of rows. That has a name, which is
/// the same in graphs that were built for other lengths, so rows that were computed for one serve
/// for all.
class Framewise {
 public:
  /// Either may be empty.
  struct Names {
    std::string whole{};  ///< Of all its values, if they depend on no frame.
    std::string rows{};   ///< Of its sequence. What is broadcast along axis 0 has one too.
  };
  /// Gives those of an input, and none if its values may yet change.
  using Inputs = std::function<Names(const Input&)>;

  Framewise(const std::vector<NodePtr>& roots, const Inputs& inputs);

  /// The name of its rows, or "" unless it is framewise.
  std::string rows_of(const Node& node) const;
  /// The same for a reduction over the rows of a framewise node, if the results for stretches of
  /// those can be merged.
  std::string total_of(const Node& node) const;

 private:
  Names names_of(const Node& node) const;
  /// For each argument, the name by which the node's rows depend on it. None unless they depend on
  /// nothing else.
  std::vector<std::string> row_sources(const Node& node) const;
  bool grows(const NodePtr& node) const { return known_.at(node.get()).whole.empty(); }

  std::unordered_map<const Node*, Names> known_;
};

/// The state of such a reduction over the rows from `first` on, merged with `before`, which is that
/// over the earlier ones or empty.
std::vector<NodePtr> partial_state(const Node& reduction, std::int64_t first,
                                   const std::vector<NodePtr>& before);
/// The reduction's value, from its state over all rows.
NodePtr finished_state(const Node& reduction, const std::vector<NodePtr>& state);

}  // namespace headrace::graph
