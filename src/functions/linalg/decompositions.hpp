// Builders of NumPy's QR, singular values and eigenvalues, and of what rests on them.
#pragma once

#include "functions/builders.hpp"
#include "functions/linalg/factors.hpp"

namespace headrace::fn {

std::array<NodePtr, 2> qr(const NodePtr& a, Factors size);
/// U, the singular values, and Vh.
std::array<NodePtr, 3> svd(const NodePtr& a, Factors size);
NodePtr singular_values(const NodePtr& a);
/// The values, and the vectors.
std::array<NodePtr, 2> eigh(const NodePtr& a, Triangle triangle);
NodePtr eigvalsh(const NodePtr& a, Triangle triangle);

/// Singular values up to this share of the largest count as 0.
NodePtr pinv(const NodePtr& a, const NodePtr& share);
/// The solution, residuals, rank and singular values. The rank decides the residuals' shape.
std::array<NodePtr, 4> lstsq(const NodePtr& a, const NodePtr& b, std::optional<double> rcond,
                             Evaluator& evaluator);
/// As `svd`, for the k largest values, by the subspace iteration of Halko, Martinsson and Tropp.
std::array<NodePtr, 3> truncated_svd(const NodePtr& x, std::int64_t k,
                                     const TruncatedSvdOptions& options);

}  // namespace headrace::fn
