// Linear algebra and transforms that do not fit are rewritten as graphs of parts that do. The
// ordinary planner then tiles those, so there is no pipeline here, and nothing for a device to
// know.
//
// Each function takes a node's arguments and returns what the node would, perhaps as that node. A
// part that cannot be cut further is left for the planner to refuse, with the budget that it needs.
#pragma once

#include "expr/node.hpp"

namespace headrace::plan::algorithms {

using expr::NodePtr;

/// Where a kernel's windows and workspace have to fit.
struct Room {
  std::int64_t bytes = 0;
  bool staged = false;
  int threads = 1;

  std::int64_t elements(const NodePtr& like) const { return bytes / width(like->dtype); }
};

/// Any node, in parts if it is one of these.
NodePtr in_parts(const NodePtr& node, const Room& room);

// The factors are as `expr::factored` gives them.

NodePtr blocked_cholesky(const NodePtr& a, const Room& room);
NodePtr recursive_lu(const NodePtr& a, const Room& room);
NodePtr blocked_solve(const NodePtr& triangle, const NodePtr& b, const expr::Triangular& how,
                      const Room& room);

NodePtr tall_r(const NodePtr& x, const Room& room);
NodePtr tall_q(const NodePtr& x, const Room& room);
/// For a small result of a long sum, which gives few tiles to share out.
NodePtr deep_product(const NodePtr& product);

NodePtr four_step(expr::Fourier::Kind kind, const NodePtr& x, std::size_t axis, std::int64_t length,
                  const Room& room);

}  // namespace headrace::plan::algorithms
