// Python's operators. They are the table's functions, except between two Python numbers, which
// give a Python number: `2**-1` is 0.5, and `x * (1 / 3)` keeps the dtype of x.
#pragma once

#include "expr/node.hpp"

namespace headrace::expr {

/// `name` is that of the operator's function, such as "add".
NodePtr operate(std::string_view name, const std::vector<NodePtr>& operands);

/// `x += y` and its kin, which keep the dtype and shape of x.
NodePtr operate_in_place(std::string_view name, const NodePtr& x, const NodePtr& y);

/// Python's int(x), float(x) and complex(x), for `dtype` int64, float64 and complex128. x has no
/// axes.
NodePtr to_number(const NodePtr& x, DType dtype);

}  // namespace headrace::expr
