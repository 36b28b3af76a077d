#pragma once

#include <headrace/engine.hpp>

#include "expr/evaluator.hpp"

namespace headrace {

/// With the default options. It is made on first use.
Engine& default_engine();

/// Gives a literal with the values of a small array that is made of coordinates.
expr::NodePtr compute_labels(const expr::NodePtr& node);

/// Computes what builders ask for, in runs of their own. Small results stay in memory, and others
/// in scratch files, for as long as an array needs them.
class LookaheadEvaluator final : public expr::Evaluator {
 public:
  explicit LookaheadEvaluator(Lookahead lookahead = {}) : lookahead_(std::move(lookahead)) {}

  expr::NodePtr store(const expr::NodePtr& node) override;
  bool estimates() const override { return lookahead_.estimate; }
  /// The same array, but with what was computed on the way to a length, or for another program, in
  /// the place of its graph.
  expr::NodePtr reusing(const expr::NodePtr& node) const;

 private:
  /// In one run.
  std::vector<expr::NodePtr> compute(const std::vector<expr::NodePtr>& nodes) const;

  Lookahead lookahead_;
  std::map<expr::NodePtr, expr::NodePtr> known_;
};

}  // namespace headrace
