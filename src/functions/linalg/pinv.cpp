
#include <algorithm>
#include <cfloat>

#include "functions/linalg/decompositions.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/linalg/products.hpp"
#include "functions/registry/function.hpp"

namespace headrace::fn {
namespace {

/// NumPy's default of 1e-15 for `rcond` is below the rounding errors of all but the smallest
/// matrices, so here it grows with their size.
Value call_pinv(Args args) {
  const auto rcond = args.optional_node("rcond");
  const auto rtol = args.optional_node("rtol");
  if (rcond && rtol) fail<ProgramError>("pinv is given both rcond and rtol");
  const auto a = args.node("a");
  if (rcond || rtol) return {pinv(a, rcond ? rcond : rtol)};
  const auto size = a->shape.size() < 2 ? 1 : std::max(rows_of(a), columns_of(a));
  return {pinv(a, number(std::max(1e-15, DBL_EPSILON * static_cast<double>(size))))};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function pinv_rows[] = {
    {"linalg.pinv", "a, rcond=None, hermitian=False, *, rtol=None",
     "The pseudo-inverse of a matrix", call_pinv},
};

}  // namespace

NodePtr pinv(const NodePtr& a, const NodePtr& share) {
  const auto [u, s, vh] = svd(a, Factors::reduced);
  const auto cutoff = Term(share->shape.empty() ? share : expand_dims(share, {-1})) *
                      slice_axis(s, s->shape.size() - 1, {0, 1});
  const auto inverses = where(s > cutoff, 1.0 / Term(s), 0.0);
  return matmul(adjoint(vh), Term(expand_dims(inverses, {-1})) * adjoint(u));
}

std::span<const Function> pinv_functions() { return pinv_rows; }

}  // namespace headrace::fn
