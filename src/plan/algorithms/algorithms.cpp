#include "plan/algorithms/algorithms.hpp"

#include "core/errors.hpp"
#include "expr/matrices.hpp"

namespace headrace::plan::algorithms {
namespace {

using namespace expr;

NodePtr factor_in_parts(const NodePtr& node, const Room& room) {
  const auto& x = node->arguments[0];
  switch (node->as<Factor>()->kind) {
    case Factor::Kind::cholesky: return matrix_transpose(blocked_cholesky(x, room));
    case Factor::Kind::lu: return matrix_transpose(recursive_lu(x, room));
    case Factor::Kind::r: return matrix_transpose(tall_r(x, room));
    case Factor::Kind::q:
      if (rows_of(node) <= columns_of(x)) return matrix_transpose(tall_q(x, room));
      if (const auto count = rows_of(x) * rows_of(x);
          count > std::max(room.elements(x), 1L << 20)) {
        fail<ResourceError>(
            "a complete Q or U is made in memory, and this one has {}; ask for the columns that "
            "matter, with svd(x, full_matrices=False) or qr(x), or raise the budget",
            format_bytes(count * width(x->dtype)));
      }
      return node;
    default: return node;
  }
}

}  // namespace

NodePtr in_parts(const NodePtr& node, const Room& room) {
  const auto& arguments = node->arguments;
  if (node->as<Factor>() != nullptr) return factor_in_parts(node, room);
  if (node->as<Product>() != nullptr && !room.staged) return deep_product(node);
  if (const auto* how = node->as<Triangular>())
    return blocked_solve(arguments[0], arguments[1], *how, room);
  if (const auto* fourier = node->as<Fourier>()) {
    const auto [kind, axis] = *fourier;
    return four_step(kind, arguments[0], axis,
                     std::max(node->shape[axis], arguments[0]->shape[axis]), room);
  }
  return node;
}

}  // namespace headrace::plan::algorithms
