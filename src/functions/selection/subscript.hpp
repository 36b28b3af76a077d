// NumPy's rules for what may stand between brackets, arrays included.
#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

using Subscript = std::variant<Index, NodePtr>;

/// As int64, counted from the front. One that is out of bounds is an error, now or in the run.
NodePtr normal_indices(const NodePtr& indices, std::int64_t length, std::size_t axis);

NodePtr subscript(const NodePtr& x, const std::vector<Subscript>& items, Evaluator& evaluator);

/// What x is after `x[items] = value`. At most one of the items may be an array.
NodePtr assigned(const NodePtr& x, const std::vector<Subscript>& items, const NodePtr& value,
                 Evaluator& evaluator);

}  // namespace headrace::fn
