#pragma once

#include <headrace/batch.hpp>
#include <mutex>
#include <set>

#include "graph/node.hpp"

namespace headrace {

class Common::State {
 public:
  /// Gives a literal or an input that holds a node's values.
  using Compute = std::function<graph::NodePtr(const graph::NodePtr&)>;

  explicit State(const std::vector<graph::NodePtr>& arrays);

  /// The same array, with stored values in the place of the costly parts that are common.
  graph::NodePtr reusing(const graph::NodePtr& root, const Compute& compute);
  /// What `compute` gives, once for all programs, or null unless it is common.
  graph::NodePtr store(const graph::NodePtr& root, const Compute& compute);

 private:
  /// Those that depend on no other input.
  std::set<const graph::Node*> common_nodes(const graph::NodePtr& root);
  graph::NodePtr once(const graph::NodePtr& node, const Compute& compute);

  std::mutex mutex_;
  std::set<std::shared_ptr<const Source>> sources_;
  std::map<std::string, graph::NodePtr> stored_;  ///< By fingerprint.
};

}  // namespace headrace
