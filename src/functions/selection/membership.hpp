#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

/// NumPy's function of that name.
NodePtr isin(const NodePtr& x, const NodePtr& members, Evaluator& evaluator);

}  // namespace headrace::fn
