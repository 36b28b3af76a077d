#pragma once

#include <headrace/batch.hpp>
#include <mutex>
#include <set>

#include "expr/node.hpp"

namespace headrace {

class Common::State {
 public:
  /// Gives a literal or an input that holds a node's values.
  using Compute = std::function<expr::NodePtr(const expr::NodePtr&)>;

  explicit State(const std::vector<expr::NodePtr>& arrays);

  /// The same array, with stored values in the place of the costly parts that are common.
  expr::NodePtr reusing(const expr::NodePtr& root, const Compute& compute);
  /// What `compute` gives, once for all programs, or null unless it is common.
  expr::NodePtr store(const expr::NodePtr& root, const Compute& compute);

 private:
  /// Those that depend on no other input.
  std::set<const expr::Node*> common_nodes(const expr::NodePtr& root);
  expr::NodePtr once(const expr::NodePtr& node, const Compute& compute);

  std::mutex mutex_;
  std::set<std::shared_ptr<const Source>> sources_;
  std::map<std::string, expr::NodePtr> stored_;  ///< By fingerprint.
};

}  // namespace headrace
