#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

/// NumPy's functions of these names. All are exact.
NodePtr quantile(const NodePtr& x, const NodePtr& q, const QuantileOptions& options);
NodePtr percentile(const NodePtr& x, const NodePtr& q, const QuantileOptions& options);
NodePtr median(const NodePtr& x, const QuantileOptions& options);

/// `q` as float64 from 0 to 1, where `whole` stands for 1.
Term checked_shares(const NodePtr& q, double whole);
/// The share `t` of the way from one neighbour to the next, which were of the dtype `elements`.
Term between(const Term& a, const Term& b, const Term& t, DType elements);
Term halfway(const Term& a, const Term& b);

}  // namespace headrace::fn
