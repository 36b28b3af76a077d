// A key is an unsigned integer that is in the same order as the number that it stands for, with
// NaN last. Kernels that compare know only keys; making and undoing them is elementwise work.
#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

/// Keys from which `from_keys` gets the numbers back, so -0.0 is below 0.0. Throws ProgramError for
/// complex numbers.
NodePtr to_keys(const NodePtr& x);
NodePtr from_keys(const NodePtr& keys, DType dtype);
/// Keys that are equal where the numbers are, or are both NaN.
NodePtr to_comparable_keys(const NodePtr& x);
/// Of a number that is first cast to the dtype.
std::uint64_t key_of(double value, DType dtype);

}  // namespace headrace::fn
