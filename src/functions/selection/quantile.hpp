#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

/// NumPy's functions of these names. All are exact.
NodePtr quantile(const NodePtr& x, const NodePtr& q, const QuantileOptions& options);
NodePtr percentile(const NodePtr& x, const NodePtr& q, const QuantileOptions& options);
NodePtr median(const NodePtr& x, const QuantileOptions& options);

}  // namespace headrace::fn
