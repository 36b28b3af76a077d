// Bounds on the true values of integer arithmetic: those that it would give if nothing wrapped.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "core/types/dtype.hpp"

namespace headrace::graph {

struct Interval {
  /// All that a dtype holds. That of floats has no ends.
  static Interval of(DType dtype);

  bool fits(DType dtype) const { return low >= of(dtype).low && high <= of(dtype).high; }
  friend Interval hull(const Interval& a, const Interval& b) {
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
  }
  /// The least integer dtype that holds it, or else float64.
  DType holder() const;

  long double low = 0;
  long double high = 0;
};

/// Whether wrapping keeps its result congruent to the true one, so that later steps can mend it.
bool is_modular(std::string_view function);
/// Of a function that is modular, or `abs`.
Interval interval_of(std::string_view function, std::span<const Interval> operands);

}  // namespace headrace::graph
