// Builders of random arrays. Each is elementwise work on the elements' numbers in C order, so a
// value depends on the seed and its number alone, and is computed again wherever it is needed.
#pragma once

#include "functions/builders.hpp"

#include <headrace/types.hpp>

namespace headrace::fn::random {

// A parameter that is null has NumPy's default.
NodePtr uniform(const NodePtr& low, const NodePtr& high, const RandomOptions& options);
NodePtr normal(const NodePtr& loc, const NodePtr& scale, const RandomOptions& options);
NodePtr lognormal(const NodePtr& mean, const NodePtr& sigma, const RandomOptions& options);
NodePtr poisson(const NodePtr& lam, const RandomOptions& options);

/// In [low, high), or without `high` in [0, low). The bounds must be constants.
NodePtr integers(const NodePtr& low, const NodePtr& high, const RandomOptions& options);

}  // namespace headrace::fn::random
