// Linear algebra that does not fit is rewritten as a graph of parts that do. The ordinary planner
// then tiles those, so there is no pipeline here, and nothing for a device to know.
//
// Each function takes a node's arguments and returns what the node would, perhaps as that node. A
// part that cannot be cut further is left for the planner to refuse, with the budget that it needs.
#pragma once

#include "functions/linalg/kernels/product.hpp"
#include "functions/linalg/kernels/triangular.hpp"

namespace headrace::fn {

// The factors are as `factored` gives them.
NodePtr blocked_cholesky(const NodePtr& a, const Limits& room);
NodePtr recursive_lu(const NodePtr& a, const Limits& room);
NodePtr blocked_solve(const NodePtr& triangle, const NodePtr& b, const Triangular& how,
                      const Limits& room);
NodePtr tall_r(const NodePtr& x, const Limits& room);
NodePtr tall_q(const NodePtr& x, const Limits& room);
/// For x.T @ x where the result does not fit, so that half of it is still only mirrored.
NodePtr blocked_gram(const NodePtr& product, const Product& how, const Limits& room);
/// For a small result of a long sum, which gives few tiles to share out.
NodePtr deep_product(const NodePtr& product, const Product& how);

}  // namespace headrace::fn
