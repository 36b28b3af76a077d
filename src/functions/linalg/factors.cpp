#include "functions/linalg/factors.hpp"

#include "core/errors.hpp"
#include "functions/linalg/kernels/small.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/linalg/precision.hpp"
#include "functions/linalg/products.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/selection/indexing.hpp"
#include "graph/alignment.hpp"

namespace headrace::fn {
namespace {

using Routine = Factor::Kind;

constexpr auto singular_message = "the matrix is singular; lstsq finds a best fit all the same";

NodePtr factor_node(Routine kind, const NodePtr& x, std::int64_t rows, std::int64_t columns) {
  const auto shape = with_matrix(x, columns, rows);
  return matrix_transpose(element_count(x->shape) == 0
                              ? full(shape, whole_number(0), x->dtype)
                              : call(std::make_shared<FactorKernel>(kind, *x, shape), {x}));
}

NodePtr diagonal_of(const NodePtr& x) { return diagonal(x, {0, -2, -1}); }

/// Both have the same batch axes.
NodePtr solved(const Pivoted& lu, const NodePtr& reordered) {
  const auto pivots = diagonal_of(lu.triangles);
  const auto checked = guarded(reordered, equal(pivots, 0), singular_message);
  const auto triangles =
      broadcast(lu.triangles, with_matrix(reordered, rows_of(reordered), rows_of(reordered)));
  return solve_triangle(triangles, solve_triangle(triangles, checked, {.unit_diagonal = true}),
                        {.lower = false});
}

std::array<NodePtr, 2> slogdet_in_double(const NodePtr& a) {
  const auto from = [](const NodePtr& pivots, const Term& sign) -> std::array<NodePtr, 2> {
    return {Term(reduce("prod", ufunc("sign", {pivots}), {.axis = -1})) * sign + 0,
            reduce("sum", ufunc("log", {ufunc("abs", {pivots})}), {.axis = -1})};
  };
  if (is_small_stack(a, a->shape)) return from(small_pivots(a), 1);
  const Pivoted lu(factored(Routine::lu, a));
  const auto odd = Term(reduce("count_nonzero", lu.exchanges, {.axis = -1})) % 2;
  return from(diagonal_of(lu.triangles), 1 - 2 * odd);
}

}  // namespace

NodePtr factored(Factor::Kind kind, const NodePtr& x) {
  const auto [m, n] = std::pair(rows_of(x), columns_of(x));
  switch (kind) {
    case Routine::lu: return factor_node(kind, x, m, n + 2);
    case Routine::r: return factor_node(kind, x, std::min(m, n), n);
    case Routine::singular_values:
    case Routine::eigenvalues: return factor_node(kind, x, n, 1);
    case Routine::svd: return factor_node(kind, x, n, 2 * n + 1);
    case Routine::eigh: return factor_node(kind, x, n, n + 1);
    default: return factor_node(kind, x, m, n);
  }
}

NodePtr first_columns_of_q(const NodePtr& x, std::int64_t count) {
  if (element_count(x->shape) == 0)
    return broadcast(eye(rows_of(x), count, 0, x->dtype), with_matrix(x, rows_of(x), count));
  return factor_node(Routine::q, x, rows_of(x), count);
}

NodePtr solve_triangle(const NodePtr& triangle, const NodePtr& b, const Triangular& how) {
  return element_count(b->shape) == 0
             ? b
             : call(std::make_shared<TriangularKernel>(how, *b), {triangle, b});
}

Pivoted::Pivoted(const NodePtr& packed)
    : order(truncated(ufunc("real", {column_of(packed, 0)}), DType::int64)),
      exchanges(column_of(packed, 1)),
      triangles(submatrix(packed, {}, {2})) {}

NodePtr cholesky(const NodePtr& a, Triangle triangle) {
  if (triangle == Triangle::upper) return adjoint(cholesky(adjoint(a), Triangle::lower));
  const Precision precision({a});
  return precision.rounded(factored(Routine::cholesky, precision.squares(a)));
}

NodePtr solve(const NodePtr& a, const NodePtr& b) {
  if (b->shape.size() == 1) return squeeze(solve(a, expand_dims(b, {1})), -1);
  const Precision precision({a, b});
  const auto squares = precision.squares(a);
  const auto sides = precision.matrices(b);
  if (rows_of(b) != rows_of(a)) {
    fail<ProgramError>("a matrix of shape {} needs a right side with {} rows, not {}",
                       to_string(a->shape), rows_of(a), rows_of(b));
  }
  require_equal_coordinates({a, a->shape.size() - 2}, {b, b->shape.size() - 2});
  if (is_small_stack(squares, squares->shape) && element_count(b->shape) > 0 &&
      b->shape.size() <= a->shape.size())
    return precision.rounded(small_solution(squares, sides, singular_message));
  const Pivoted lu(factored(Routine::lu, squares));
  if (a->shape.size() == 2)
    return precision.rounded(solved(lu, take_unchecked(sides, lu.order, b->shape.size() - 2)));
  const auto order = expand_dims(lu.order, {-1});
  const auto shape = broadcast_shapes({order, sides});
  return precision.rounded(
      solved(lu, gather(broadcast(sides, shape), broadcast(order, shape), shape.size() - 2)));
}

NodePtr inv(const NodePtr& a) {
  const Precision precision({a});
  const auto squares = precision.squares(a);
  if (is_small_stack(squares, squares->shape)) {
    const auto identity = eye(rows_of(a), rows_of(a), 0, precision.work);
    return precision.rounded(small_solution(squares, identity, singular_message));
  }
  const Pivoted lu(factored(Routine::lu, squares));
  return precision.rounded(
      solved(lu, equal(expand_dims(lu.order, {-1}), iota(rows_of(a))).as(precision.work)));
}

std::array<NodePtr, 2> slogdet(const NodePtr& a) {
  const Precision precision({a});
  const auto [sign, logarithm] = slogdet_in_double(precision.squares(a));
  return {precision.rounded(sign), precision.rounded_real(logarithm)};
}

NodePtr det(const NodePtr& a) {
  const Precision precision({a});
  const auto [sign, logarithm] = slogdet_in_double(precision.squares(a));
  return precision.rounded(Term(sign) * ufunc("exp", {logarithm}));
}

}  // namespace headrace::fn
