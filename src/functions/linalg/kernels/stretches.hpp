// Cutting an axis into equal stretches, so that no compressed chunk is decoded for two of them.
#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

/// What lies before `start` and from `stop()` on is left over.
struct Stretches {
  std::int64_t start = 0;
  std::int64_t length = 1;
  std::int64_t count = 0;

  std::int64_t stop() const { return start + count * length; }
};

struct StretchLimits {
  std::int64_t earliest = 0;  ///< For the start.
  std::int64_t shortest = 1;
  std::int64_t longest = 1;
};

/// As long as the limits and the chunks that x is computed from allow.
Stretches stretches_along(const graph::NodePtr& x, std::size_t axis, const StretchLimits& limits);

}  // namespace headrace::fn
