// Exact quantiles of groups and of moving windows.
#pragma once

#include "functions/climate/kernels.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

/// Each result takes so many neighbouring labels, around its own.
struct LabelWindow {
  std::int64_t length = 1;
  bool wraps = true;  ///< From the largest label that occurs to the least.
};

/// Without q, the median.
NodePtr group_quantile(const NodePtr& x, const NodePtr& labels, const NodePtr& q,
                       const GroupOptions& options, LabelWindow window, Evaluator& evaluator);

/// Of float32 or float64.
NodePtr rolling_median(const NodePtr& x, const RollingWindow& window);

}  // namespace headrace::fn
