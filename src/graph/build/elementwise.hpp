// Builders of casts and of the functions in the table.
#pragma once

#include "graph/node.hpp"

namespace headrace::graph {

/// The result is never weak. A Python integer that the dtype cannot hold is an error.
NodePtr cast(const NodePtr& x, DType dtype);

/// A cast that a user has asked for, after which an input no longer stays packed.
NodePtr astype(const NodePtr& x, DType dtype);
/// A cast of floats to integers, for which a NaN is no error and gives 0.
NodePtr truncated(const NodePtr& x, DType dtype);
/// A cast of what `function` has given in a wider dtype, which is checked as that would be in this.
/// `remedy` is as a hazard's.
NodePtr narrowed(const NodePtr& x, DType dtype, std::string_view function, std::string remedy = {});
/// An array with the dtype that NumPy gives a Python number on its own. Arrays stay as they are.
inline NodePtr as_array(const NodePtr& x) { return cast(x, x->dtype); }

/// The same bits as another dtype of that size.
NodePtr reinterpret(const NodePtr& x, DType dtype);
DType common_dtype(const std::vector<NodePtr>& operands);

/// Calls a function of the table, as NumPy's ufunc of that name.
NodePtr ufunc(std::string_view name, const std::vector<NodePtr>& operands);

/// Calls a row of primitives.def, on operands of the one dtype that it takes.
NodePtr primitive(std::string_view name, std::vector<NodePtr> operands);

}  // namespace headrace::graph
