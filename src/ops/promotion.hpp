// NumPy 2's rules for the dtype of a result.
#pragma once

#include <span>

#include "ops/function.hpp"

namespace headrace::ops {

/// A weak operand is a Python number: it contributes its kind, but not its size.
struct OperandType {
  DType dtype;
  bool weak = false;
};

DType promote(DType a, DType b);
DType promote(std::span<const OperandType> operands);

/// The dtype in which `function` computes. Throws ProgramError if it has none for these operands.
DType computation_dtype(const Function& function, std::span<const OperandType> operands);

/// NumPy's "same_kind" casting, which `x += y` must obey.
inline bool is_same_kind_cast(DType from, DType to) { return kind_of(from) <= kind_of(to); }

}  // namespace headrace::ops
