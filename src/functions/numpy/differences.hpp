// NumPy's differences between neighbours.
#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

/// What comes before and after may be null.
NodePtr diff(const NodePtr& x, std::int64_t order, std::int64_t axis,
             const NodePtr& before = nullptr, const NodePtr& after = nullptr);

/// Along one axis. `spacing` is a number, or the coordinates.
NodePtr gradient(const NodePtr& x, const NodePtr& spacing, std::int64_t axis,
                 std::int64_t edge_order);

/// Jumps under the discontinuity stay. If that is null, it is half the period.
NodePtr unwrap(const NodePtr& phases, std::int64_t along, const Term& period,
               const NodePtr& discontinuity = nullptr);

}  // namespace headrace::fn
