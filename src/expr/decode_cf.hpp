#pragma once

#include "expr/node.hpp"

namespace headrace::expr {

/// Applies the CF attributes of an input, or of a view of one, as xarray does. Each of several
/// joined files has its own, and times are rebased to the units of the first.
NodePtr decode_cf(const NodePtr& x);

}  // namespace headrace::expr
