
#include <algorithm>
#include <cfloat>

#include "functions/linalg/decompositions.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/linalg/products.hpp"
#include "functions/registry/function.hpp"

namespace headrace::fn {
namespace {

/// Singular values up to `rcond` times the largest count as 0. NumPy's default of 1e-15 is below
/// the rounding errors of all but the smallest matrices, so here it grows with their size.
Value call_pinv(Args args) {
  const auto rcond = args.optional_node("rcond");
  const auto rtol = args.optional_node("rtol");
  if (rcond && rtol) fail<ProgramError>("pinv is given both rcond and rtol");
  const auto [u, s, vh] = svd(args.node("a"), Factors::reduced);
  const auto noise = DBL_EPSILON * static_cast<double>(std::max(rows_of(u), columns_of(vh)));
  const Term share = rcond ? rcond : rtol ? rtol : number(std::max(1e-15, noise));
  const auto cutoff = Term(share->shape.empty() ? NodePtr(share) : expand_dims(share, {-1})) *
                      slice_axis(s, s->shape.size() - 1, {0, 1});
  const auto inverses = where(s > cutoff, 1.0 / Term(s), 0.0);
  return {matmul(adjoint(vh), Term(expand_dims(inverses, {-1})) * adjoint(u))};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function pinv_rows[] = {
    {"linalg.pinv", "a, rcond=None, hermitian=False, *, rtol=None",
     "The pseudo-inverse of a matrix", call_pinv},
};

}  // namespace

std::span<const Function> pinv_functions() { return pinv_rows; }

}  // namespace headrace::fn
