// Builders of running sums, and of `scipy.signal`'s filters.
#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

/// Without an axis, over the flattened array.
NodePtr cumsum(const NodePtr& x, std::optional<std::int64_t> axis, std::optional<DType> dtype);
NodePtr cumprod(const NodePtr& x, std::optional<std::int64_t> axis, std::optional<DType> dtype);

NodePtr sosfilt(const NodePtr& sos, const NodePtr& x, std::int64_t axis, Evaluator& evaluator);
NodePtr sosfiltfilt(const NodePtr& sos, const NodePtr& x, const FiltfiltOptions& options,
                    Evaluator& evaluator);
NodePtr resample_poly(const NodePtr& x, std::int64_t up, std::int64_t down,
                      const ResampleOptions& options);

}  // namespace headrace::fn
