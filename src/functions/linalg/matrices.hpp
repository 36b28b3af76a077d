// Builders that make, pick from and measure matrices, which lie along the last two axes.
#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

inline std::int64_t rows_of(const NodePtr& x) { return x->shape.end()[-2]; }
inline std::int64_t columns_of(const NodePtr& x) { return x->shape.back(); }
/// The shape of x, with other matrices.
Shape with_matrix(const NodePtr& x, std::int64_t rows, std::int64_t columns);

NodePtr submatrix(const NodePtr& x, const Slice& rows, const Slice& columns = {});
NodePtr matrix_transpose(const NodePtr& x);
/// Real numbers stay as they are.
NodePtr conjugated(const NodePtr& x);
inline NodePtr adjoint(const NodePtr& x) { return matrix_transpose(conjugated(x)); }

// Each of these is NumPy's function of that name.

NodePtr eye(std::int64_t rows, std::int64_t columns, std::int64_t offset, DType dtype);
NodePtr tril(const NodePtr& x, std::int64_t offset = 0);
NodePtr triu(const NodePtr& x, std::int64_t offset = 0);
NodePtr diagonal(const NodePtr& x, const DiagonalOptions& options);
NodePtr diag(const NodePtr& x, std::int64_t offset);
NodePtr trace(const NodePtr& x, const DiagonalOptions& options, std::optional<DType> dtype);
NodePtr norm(const NodePtr& x, const NormOptions& options);

NodePtr column_of(const NodePtr& x, std::int64_t column);

}  // namespace headrace::fn
