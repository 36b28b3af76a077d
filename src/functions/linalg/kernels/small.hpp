// Kernels for stacks of many small real matrices.
#pragma once

#include "functions/linalg/matrices.hpp"

namespace headrace::fn {

/// Whether its matrices are small enough, and a stack of this shape has enough of them.
bool is_small_stack(const NodePtr& x, const Shape& stack);

/// `shape` is that of the product. Both have one dtype.
NodePtr small_product(const NodePtr& a, const NodePtr& b, const Shape& shape);

// These two take float64.

/// Along a last axis in place of the matrices. Their product is the determinant.
NodePtr small_pivots(const NodePtr& a);

/// A run that meets a singular matrix fails with this message.
NodePtr small_solution(const NodePtr& a, const NodePtr& b, std::string message);

/// The shape that the axes before the matrices broadcast to, and then these two.
Shape stack_of(const NodePtr& a, const NodePtr& b, std::int64_t rows, std::int64_t columns);

}  // namespace headrace::fn
