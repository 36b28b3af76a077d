#pragma once

#include "functions/evaluator.hpp"

namespace headrace::fn {

/// The nearest values that signed integers hold, with a scale and an offset which are found now. An
/// output stores those integers, and the least of them for NaN.
NodePtr packed(const NodePtr& x, DType dtype, Evaluator& evaluator);

}  // namespace headrace::fn
