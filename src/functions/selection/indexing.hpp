// Builders that pick elements by arrays of indices, or by masks.
#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

// These three take indices that are within bounds.

/// `indices` has one axis.
NodePtr take_unchecked(const NodePtr& x, const NodePtr& indices, std::size_t axis);
/// `indices` has the result's shape, and on the other axes that of x, or x is broadcast to it.
NodePtr gather(const NodePtr& x, const NodePtr& indices, std::size_t axis);
/// In a table that has one axis.
NodePtr look_up(const NodePtr& table, const NodePtr& indices);

/// Marks an axis as made by indexing with integers.
NodePtr by_position(const NodePtr& x, std::size_t axis);

/// Without an axis, of the flattened array.
NodePtr take(const NodePtr& x, const NodePtr& indices, std::optional<std::int64_t> axis);
NodePtr take_along_axis(const NodePtr& x, const NodePtr& indices, std::int64_t axis);

/// x[mask], where the mask has the shape of the first axes.
NodePtr compress(const NodePtr& x, const NodePtr& mask, Evaluator& evaluator);
NodePtr flatnonzero(const NodePtr& x, Evaluator& evaluator);
std::vector<NodePtr> nonzero(const NodePtr& x, Evaluator& evaluator);

}  // namespace headrace::fn
