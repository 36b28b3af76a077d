// Builders of NumPy's functions that sort and search.
#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

/// Keys of any size, along their last axis.
NodePtr sort_keys(const NodePtr& keys);

/// Without an axis, of the flattened array. Both are stable.
NodePtr sort(const NodePtr& x, std::optional<std::int64_t> axis);
NodePtr argsort(const NodePtr& x, std::optional<std::int64_t> axis);
NodePtr searchsorted(const NodePtr& sorted, const NodePtr& values, Side side);

struct Distinct {
  NodePtr values;
  NodePtr counts;
};
Distinct unique(const NodePtr& x, Evaluator& evaluator);

NodePtr digitize(const NodePtr& x, const NodePtr& bins, Side closed);
/// `left` and `right` may be null.
NodePtr interp(const NodePtr& x, const NodePtr& xp, const NodePtr& fp, const NodePtr& left,
               const NodePtr& right);

}  // namespace headrace::fn
