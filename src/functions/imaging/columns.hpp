#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// Elements `lead` to `lead + count` of the full convolution along an axis other than the last.
/// Along the others the weights are broadcast. Both have one complex dtype.
NodePtr convolve_columns(const NodePtr& x, const NodePtr& weights, std::size_t axis,
                         std::int64_t lead, std::int64_t count);

}  // namespace headrace::fn
