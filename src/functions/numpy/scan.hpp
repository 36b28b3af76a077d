// Builders of running sums and products.
#pragma once

#include "functions/numpy/scan_kernel.hpp"

namespace headrace::fn {

/// Of an array that has a dtype which the kernel takes.
NodePtr run_scan(Scan scan, const NodePtr& x);

/// Without an axis, over the flattened array.
NodePtr cumsum(const NodePtr& x, std::optional<std::int64_t> axis, std::optional<DType> dtype);
NodePtr cumprod(const NodePtr& x, std::optional<std::int64_t> axis, std::optional<DType> dtype);

}  // namespace headrace::fn
