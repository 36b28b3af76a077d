#pragma once

#include <headrace/engine.hpp>

#include "expr/evaluator.hpp"

namespace headrace {

/// With the default options. It is made on first use.
Engine& default_engine();

/// Computes what builders ask for, in runs of their own. Small results stay in memory, and others
/// in scratch files, for as long as an array needs them.
class LookaheadEvaluator final : public expr::Evaluator {
 public:
  explicit LookaheadEvaluator(Lookahead lookahead = {}) : lookahead_(std::move(lookahead)) {}

  expr::NodePtr store(const expr::NodePtr& node) override;
  bool estimates() const override { return lookahead_.estimate; }
  /// The same array, but with what it has in common with other programs computed already.
  expr::NodePtr reusing(const expr::NodePtr& node);

 private:
  expr::NodePtr compute(const expr::NodePtr& node) const;

  Lookahead lookahead_;
};

}  // namespace headrace
