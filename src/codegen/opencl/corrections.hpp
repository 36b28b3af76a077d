// Where translated statements would not mean in OpenCL C what they meant in C++.
#pragma once

#include "codegen/opencl/tokens.hpp"

namespace headrace::codegen {

/// An old Clang passes a struct by its address even from global or local memory, and NVIDIA's
/// optimiser then never ends. So an argument that may lie there becomes the right side of a comma,
/// which copies it.
void copy_arguments(Tokens& statements);

/// C makes an `int` of a condition, and of a choice between narrower numbers. That shows only where
/// a type is taken from an expression, so this throws Untranslatable for such a one.
void require_same_type(TokenSpan expression);
/// The same for the expressions of every `auto` and `sizeof`.
void require_same_types(TokenSpan statements);

}  // namespace headrace::codegen
