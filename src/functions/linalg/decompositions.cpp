#include "functions/linalg/decompositions.hpp"

#include <cfloat>

#include "functions/linalg/precision.hpp"
#include "functions/linalg/products.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/random.hpp"
#include "graph/alignment.hpp"

namespace headrace::fn {
namespace {

NodePtr r_of(const NodePtr& x) { return triu(factored(Factor::Kind::r, x)); }

/// LAPACK's iterations may never end on other numbers.
NodePtr only_finite(const NodePtr& x) {
  const Term finite = ufunc("isfinite", {x});
  return guarded(where(finite, x, 0), ~finite,
                 "a matrix that holds NaN or infinity has no singular values or eigenvalues");
}

/// A square matrix with the singular values of x. If x is tall, it has the same Vh too.
NodePtr square_core(const NodePtr& x) {
  if (rows_of(x) < columns_of(x)) return square_core(adjoint(x));
  return only_finite(rows_of(x) == columns_of(x) ? x : r_of(x));
}

/// The columns that make a square of q's. They are not taken from a factorisation of the matrix
/// itself, which agrees with one in blocks only as far as its condition allows.
NodePtr complement(const NodePtr& q) {
  return submatrix(first_columns_of_q(q, rows_of(q)), {}, {columns_of(q)});
}

std::array<NodePtr, 3> svd_in_double(const NodePtr& x, Factors size) {
  const auto [m, n] = std::pair(rows_of(x), columns_of(x));
  if (m < n) {
    const auto [u, s, vh] = svd_in_double(adjoint(x), size);
    return {adjoint(vh), s, adjoint(u)};
  }
  const auto packed = factored(Factor::Kind::svd, square_core(x));
  auto u = submatrix(packed, {}, {1, n + 1});
  if (m > n) {
    const auto q = first_columns_of_q(x, n);
    u = matmul(q, u);
    if (size == Factors::complete) u = concatenate({u, complement(q)}, -1);
  }
  return {u, ufunc("real", {column_of(packed, 0)}), submatrix(packed, {}, {n + 1})};
}

NodePtr lower_of(const NodePtr& a, Triangle triangle) {
  return only_finite(tril(triangle == Triangle::upper ? adjoint(a) : a));
}

}  // namespace

std::array<NodePtr, 2> qr(const NodePtr& a, Factors size) {
  const Precision precision({a});
  const auto x = precision.matrices(a);
  const auto [m, n] = std::pair(rows_of(x), columns_of(x));
  // Of a wide matrix, only the first square is factored.
  const auto left = m < n ? submatrix(x, {}, {0, m}) : x;
  auto q = first_columns_of_q(left, columns_of(left));
  auto r = r_of(left);
  if (m < n) {
    r = concatenate({r, matmul(adjoint(q), submatrix(x, {}, {m}))}, -1);
  } else if (m > n && size == Factors::complete) {
    q = concatenate({q, complement(q)}, -1);
    r = concatenate({r, full(with_matrix(x, m - n, n), number(0.0), x->dtype)}, -2);
  }
  return {precision.rounded(q), precision.rounded(r)};
}

std::array<NodePtr, 3> svd(const NodePtr& a, Factors size) {
  const Precision precision({a});
  const auto [u, s, vh] = svd_in_double(precision.matrices(a), size);
  return {precision.rounded(u), precision.rounded_real(s), precision.rounded(vh)};
}

NodePtr singular_values(const NodePtr& a) {
  const Precision precision({a});
  return precision.rounded_real(
      column_of(factored(Factor::Kind::singular_values, square_core(precision.matrices(a))), 0));
}

std::array<NodePtr, 2> eigh(const NodePtr& a, Triangle triangle) {
  const Precision precision({a});
  const auto packed = factored(Factor::Kind::eigh, lower_of(precision.squares(a), triangle));
  return {precision.rounded_real(column_of(packed, 0)),
          precision.rounded(submatrix(packed, {}, {1}))};
}

NodePtr eigvalsh(const NodePtr& a, Triangle triangle) {
  const Precision precision({a});
  return precision.rounded_real(
      column_of(factored(Factor::Kind::eigenvalues, lower_of(precision.squares(a), triangle)), 0));
}

std::array<NodePtr, 4> lstsq(const NodePtr& a, const NodePtr& b, std::optional<double> rcond,
                             Evaluator& evaluator) {
  if (a->shape.size() != 2 || b->shape.empty() || b->shape.size() > 2 ||
      a->shape[0] != b->shape[0]) {
    fail<ProgramError>("lstsq takes the shapes (m, n) and (m,) or (m, k), not {} and {}",
                       to_string(a->shape), to_string(b->shape));
  }
  require_equal_coordinates({a, 0}, {b, 0});
  const Precision precision({a, b});
  const auto [m, n] = std::pair(rows_of(a), columns_of(a));
  auto matrix = precision.matrices(a);
  auto sides = precision.matrices(b->shape.size() == 1 ? expand_dims(b, {1}) : b);
  const bool looks_ahead = m > n && n > 0 && !evaluator.estimates();
  // The triangle of both together poses the same problem in a few rows, and takes one pass.
  if (m > n + columns_of(sides) && columns_of(sides) <= std::max<std::int64_t>(n, 16)) {
    auto both = r_of(concatenate({matrix, sides}, 1));
    if (looks_ahead) both = evaluator.store(both);
    matrix = submatrix(both, {}, {0, n});
    sides = submatrix(both, {}, {n});
  }
  const auto [u, s, vh] = svd_in_double(matrix, Factors::reduced);
  const double cutoff = rcond.value_or(DBL_EPSILON * static_cast<double>(std::max(m, n)));
  const auto counts = s > Term(slice_axis(s, 0, {0, 1})) * (cutoff < 0 ? DBL_EPSILON / 2 : cutoff);
  const auto rank = reduce("count_nonzero", counts, {});
  const auto solution = matmul(
      adjoint(vh),
      where(along_axis(counts, 0, 2), Term(matmul(adjoint(u), sides)) / along_axis(s, 0, 2), 0));
  const bool unique = m > n && (!looks_ahead || evaluator.integers(rank)[0] == n);
  const auto misses = ufunc("abs", {Term(sides) - matmul(matrix, solution)});
  const auto residuals = reduce("sum", ufunc("square", {misses}), {.axis = 0});
  return {precision.rounded(b->shape.size() == 1 ? squeeze(solution, 1) : solution),
          precision.rounded_real(unique ? residuals : slice_axis(residuals, 0, {0, 0})),
          cast(rank, DType::int32), precision.rounded_real(s)};
}

std::array<NodePtr, 3> truncated_svd(const NodePtr& x, std::int64_t k,
                                     const TruncatedSvdOptions& options) {
  constexpr std::int64_t most_iterations = 30;
  if (x->shape.size() != 2)
    fail<ProgramError>("truncated_svd takes two axes, not the shape {}", to_string(x->shape));
  const auto most = std::min(rows_of(x), columns_of(x));
  if (k < 1 || k > most) fail<ProgramError>("k is from 1 to {} for this shape, not {}", most, k);
  if (options.n_oversamples < 0 || options.n_iter < 0 || options.n_iter > most_iterations)
    fail<ProgramError>("n_oversamples is at least 0, and n_iter from 0 to {}", most_iterations);
  const Precision precision({x});
  const auto matrix = precision.rounded(without_labels(x));
  const auto basis = [](const NodePtr& columns) { return kept(qr(columns, Factors::reduced)[0]); };
  const Shape probes{columns_of(x), k + std::min(options.n_oversamples, most - k)};
  auto range = basis(matmul(matrix, kept(precision.rounded(random::normal(
                                        {}, {}, {.size = probes, .seed = options.seed})))));
  for (std::int64_t i = 0; i < options.n_iter; ++i)
    range = basis(matmul(matrix, basis(matmul(adjoint(matrix), range))));
  const auto [u, s, vh] = svd(matmul(adjoint(range), matrix), Factors::reduced);
  return {matmul(range, submatrix(u, {}, {0, k})), slice_axis(s, 0, {0, k}), submatrix(vh, {0, k})};
}

}  // namespace headrace::fn
