// Turns operators into calls, since OpenCL C overloads only functions.
#pragma once

#include <functional>

#include "codegen/opencl/tokens.hpp"

namespace headrace::codegen {

/// Gives the function that stands for an arithmetic or comparing operator, or nothing to keep it.
using OperatorNames = std::function<std::string(const std::string& sign)>;

/// The statements have been translated, so their types are marked. `-a * b + c` becomes
/// `plus(times(minus(a), b), c)`, and `a /= b` becomes `a = over(a, b)`.
Tokens with_calls(TokenSpan statements, const OperatorNames& name_of);

}  // namespace headrace::codegen
