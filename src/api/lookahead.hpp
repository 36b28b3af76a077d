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

 private:
  Lookahead lookahead_;
};

}  // namespace headrace
