// Builders of products of vectors and matrices. Each is NumPy's function of that name.
#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

NodePtr matmul(const NodePtr& a, const NodePtr& b);
NodePtr dot(const NodePtr& a, const NodePtr& b);
NodePtr tensordot(const NodePtr& a, const NodePtr& b, const Shape& a_axes, const Shape& b_axes);
/// Over the last axes of a and the first of b.
NodePtr tensordot(const NodePtr& a, const NodePtr& b, std::int64_t axes);
NodePtr outer(const NodePtr& a, const NodePtr& b);

/// `y` may be null.
NodePtr cov(const NodePtr& x, const NodePtr& y, const CovOptions& options);
NodePtr corrcoef(const NodePtr& x, const NodePtr& y, const CovOptions& options);

/// `operate`, which knows no `@`, and the same as an update of a.
NodePtr binary_operator(std::string_view name, const NodePtr& a, const NodePtr& b);
NodePtr operate_in_place(std::string_view name, const NodePtr& a, const NodePtr& b);

}  // namespace headrace::fn
