#pragma once

#include <headrace/engine.hpp>

#include "functions/evaluator.hpp"

namespace headrace {

/// With the default options. It is made on first use.
Engine& default_engine();

/// Gives a literal with the values of a small array that is made of coordinates.
graph::NodePtr compute_labels(const graph::NodePtr& node);

/// Computes what builders ask for, in runs of their own. Small results stay in memory, and others
/// in scratch files, for as long as an array needs them.
class LookaheadEvaluator final : public fn::Evaluator {
 public:
  explicit LookaheadEvaluator(Lookahead lookahead = {}) : lookahead_(std::move(lookahead)) {}

  graph::NodePtr store(const graph::NodePtr& node) override;
  bool estimates() const override { return lookahead_.estimate; }
  /// The same array, but with what was computed on the way to a length, or for another program, in
  /// the place of its graph.
  graph::NodePtr reusing(const graph::NodePtr& node) const;

 private:
  /// In one run.
  std::vector<graph::NodePtr> compute(const std::vector<graph::NodePtr>& nodes) const;

  Lookahead lookahead_;
  std::map<graph::NodePtr, graph::NodePtr> known_;
};

}  // namespace headrace
