// Python's operators. They are the table's functions, except between two Python numbers, which
// give a Python number: `2**-1` is 0.5, and `x * (1 / 3)` keeps the dtype of x.
#pragma once

#include "graph/node.hpp"

namespace headrace::graph {

/// `name` is that of the operator's function, such as "add".
NodePtr operate(std::string_view name, const std::vector<NodePtr>& operands);

/// What x is after `x += y` or one of its kin, given `x + y`. It keeps its dtype and its shape.
NodePtr updated(std::string_view name, const NodePtr& x, const NodePtr& result);

/// Python's int(x), float(x) and complex(x), for `dtype` int64, float64 and complex128. x has no
/// axes.
NodePtr to_number(const NodePtr& x, DType dtype);

}  // namespace headrace::graph
