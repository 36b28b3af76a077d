#include "functions/linalg/matrices.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "functions/linalg/decompositions.hpp"
#include "functions/linalg/factors.hpp"
#include "functions/numpy/layout.hpp"

namespace headrace::fn {
namespace {

/// For each element, which diagonal it is on.
Term diagonal_numbers(std::int64_t rows, std::int64_t columns) {
  return Term(iota(columns)) - along_axis(iota(rows), 0, 2);
}

NodePtr triangle(const NodePtr& x, std::string_view comparison, std::int64_t offset) {
  if (x->shape.empty()) fail<ProgramError>("a single number has no triangle");
  const auto numbers =
      diagonal_numbers(x->shape.size() > 1 ? rows_of(x) : x->shape[0], columns_of(x));
  return where(ufunc(comparison, {numbers, whole_number(offset)}), as_array(x),
               cast(whole_number(0), x->dtype));
}

/// In double precision, where the squares of float32 neither overflow nor vanish.
NodePtr root_of_squares(const NodePtr& x, const ReduceOptions& over) {
  const auto square = [&](std::string_view part) {
    return Term(ufunc("square", {cast(ufunc(part, {x}), DType::float64)}));
  };
  const auto squares = is_complex(x->dtype) ? square("real") + square("imag") : square("real");
  return ufunc("sqrt", {reduce("sum", squares, over)});
}

/// NumPy takes the greatest of no magnitudes to be 0.
NodePtr extreme_magnitude(bool greatest, const NodePtr& x, const ReduceOptions& over) {
  return reduce(!greatest ? "min" : element_count(x->shape) == 0 ? "sum" : "max", x, over);
}

NodePtr vector_norm(const NodePtr& x, double order, const ReduceOptions& over) {
  if (order == 0) return reduce("count_nonzero", x, over);
  const auto magnitudes = ufunc("abs", {x});
  if (std::isinf(order)) return extreme_magnitude(order > 0, magnitudes, over);
  const auto powers = ufunc("power", {cast(magnitudes, DType::float64), number(order)});
  return ufunc("power", {reduce("sum", powers, over), number(1 / order)});
}

NodePtr matrix_norm(const NodePtr& x, const NormOptions& options, const Shape& axes) {
  const double order = options.ord.value_or(2);
  if (options.nuclear || std::abs(order) == 2) {
    const auto values = singular_values(moveaxis(x, axes, {-2, -1}));
    return options.nuclear ? reduce("sum", values, {.axis = -1})
                           : extreme_magnitude(order > 0, values, {.axis = -1});
  }
  if (std::abs(order) != 1 && !std::isinf(order))
    fail<ProgramError>("a matrix norm's ord is 'fro', 'nuc', or ±1, ±2 or ±inf, not {}", order);
  const auto sums = reduce("sum", ufunc("abs", {x}), {axes[std::isinf(order) ? 1 : 0], true});
  return extreme_magnitude(order > 0, sums, {axes});
}

}  // namespace

Shape with_matrix(const NodePtr& x, std::int64_t rows, std::int64_t columns) {
  auto shape = x->shape;
  shape.end()[-2] = rows;
  shape.back() = columns;
  return shape;
}

NodePtr submatrix(const NodePtr& x, const Slice& rows, const Slice& columns) {
  return index(x, {Ellipsis{}, rows, columns});
}

NodePtr matrix_transpose(const NodePtr& x) { return swapaxes(x, -2, -1); }

NodePtr conjugated(const NodePtr& x) { return is_complex(x->dtype) ? ufunc("conj", {x}) : x; }

NodePtr eye(std::int64_t rows, std::int64_t columns, std::int64_t offset, DType dtype) {
  return equal(diagonal_numbers(rows, columns), offset).as(dtype);
}

NodePtr tril(const NodePtr& x, std::int64_t offset) { return triangle(x, "less_equal", offset); }
NodePtr triu(const NodePtr& x, std::int64_t offset) { return triangle(x, "greater_equal", offset); }

NodePtr diagonal(const NodePtr& x, const DiagonalOptions& options) {
  if (x->shape.size() < 2)
    fail<ProgramError>("an array of shape {} has no diagonal", to_string(x->shape));
  const auto matrices = moveaxis(x, {options.axis1, options.axis2}, {-2, -1});
  const auto [rows, columns] = std::pair(rows_of(matrices), columns_of(matrices));
  const auto offset = std::clamp(options.offset, -rows, columns);
  const auto count = std::min(rows + std::min<std::int64_t>(offset, 0),
                              columns - std::max<std::int64_t>(offset, 0));
  auto flat = with_matrix(matrices, rows * columns, 1);
  flat.pop_back();
  const auto first = offset < 0 ? -offset * columns : offset;
  return index(reshape(matrices, flat),
               {Ellipsis{}, Slice{first, first + count * (columns + 1), columns + 1}});
}

NodePtr diag(const NodePtr& x, std::int64_t offset) {
  if (x->shape.size() == 2) return diagonal(x, {.offset = offset});
  if (x->shape.size() != 1)
    fail<ProgramError>("diag takes one axis or two, not the shape {}", to_string(x->shape));
  check_shape({offset < 0 ? -(offset + 1) : offset});
  const auto order = x->shape[0] + std::abs(offset);
  const Padding margin{std::max<std::int64_t>(offset, 0), std::max<std::int64_t>(-offset, 0)};
  return where(eye(order, order, offset, DType::boolean),
               pad(without_labels(x), {margin}, Boundary::constant),
               cast(whole_number(0), x->dtype));
}

NodePtr trace(const NodePtr& x, const DiagonalOptions& options, std::optional<DType> dtype) {
  return reduce("sum", diagonal(x, options), {.axis = -1, .dtype = dtype});
}

NodePtr norm(const NodePtr& x, const NormOptions& options) {
  const auto values = cast(x, is_inexact(x->dtype) ? x->dtype : DType::float64);
  const auto chosen = normal_axes(options.axis, x->shape.size());
  const bool plain = !options.ord && !options.nuclear;
  if ((!plain || options.axis.listed) && chosen.count() != 1 && chosen.count() != 2)
    fail<ProgramError>("this norm is over one axis or two, not {}", chosen.count());
  if (options.nuclear && chosen.count() == 1) fail<ProgramError>("a vector has no nuclear norm");
  const ReduceOptions over{options.axis, options.keepdims};
  const auto dtype = real_dtype(values->dtype);
  if (plain || (chosen.count() == 1 && options.ord == 2))
    return cast(root_of_squares(values, over), dtype);
  if (chosen.count() == 1) return cast(vector_norm(values, *options.ord, over), dtype);
  const auto axes = options.axis.listed.value_or(Shape{0, 1});
  const auto result = cast(matrix_norm(values, options, axes), dtype);
  return options.keepdims ? expand_dims(result, axes) : result;
}

NodePtr column_of(const NodePtr& x, std::int64_t column) { return index(x, {Ellipsis{}, column}); }

}  // namespace headrace::fn
