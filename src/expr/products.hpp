// Builders of products of vectors and matrices. Each is NumPy's function of that name.
#pragma once

#include "expr/node.hpp"

namespace headrace::expr {

NodePtr matmul(const NodePtr& a, const NodePtr& b);
NodePtr dot(const NodePtr& a, const NodePtr& b);
NodePtr tensordot(const NodePtr& a, const NodePtr& b, const Shape& a_axes, const Shape& b_axes);
/// Over the last axes of a and the first of b.
NodePtr tensordot(const NodePtr& a, const NodePtr& b, std::int64_t axes);
NodePtr outer(const NodePtr& a, const NodePtr& b);

/// `y` may be null.
NodePtr cov(const NodePtr& x, const NodePtr& y, const CovOptions& options);
NodePtr corrcoef(const NodePtr& x, const NodePtr& y, const CovOptions& options);

}  // namespace headrace::expr
