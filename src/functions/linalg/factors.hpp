// Builders of factorisations, and of what they solve. As in NumPy, they work in double precision
// and round to the dtype of their arguments.
#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"
#include "functions/linalg/kernels/factor.hpp"
#include "functions/linalg/kernels/triangular.hpp"

namespace headrace::fn {

// These three make the nodes of the kernels, and take what those take.

/// The result's parts, side by side and no longer transposed.
NodePtr factored(Factor::Kind kind, const NodePtr& x);
NodePtr first_columns_of_q(const NodePtr& x, std::int64_t count);
NodePtr solve_triangle(const NodePtr& triangle, const NodePtr& b, const Triangular& how);

/// An LU factorisation, as `Factor` packs it.
struct Pivoted {
  explicit Pivoted(const NodePtr& packed);

  NodePtr order;      ///< int64.
  NodePtr exchanges;  ///< 1 or 0 for each row.
  NodePtr triangles;
};

// The rest are NumPy's functions.

NodePtr cholesky(const NodePtr& a, Triangle triangle);
NodePtr solve(const NodePtr& a, const NodePtr& b);
NodePtr inv(const NodePtr& a);
/// The sign, and the logarithm of the magnitude.
std::array<NodePtr, 2> slogdet(const NodePtr& a);
NodePtr det(const NodePtr& a);

}  // namespace headrace::fn
