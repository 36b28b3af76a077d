#pragma once

#include "core/errors.hpp"
#include "functions/builders.hpp"
#include "functions/linalg/matrices.hpp"

namespace headrace::fn {

/// The dtype of a factorisation's result, and the one that it is computed in.
struct Precision {
  explicit Precision(const std::vector<NodePtr>& operands) {
    std::vector<NodePtr> floats;
    for (const auto& x : operands) {
      if (x->dtype == DType::float16)
        fail<ProgramError>("linear algebra does not take float16; write float32(x)");
      floats.push_back(cast(whole_number(0), is_inexact(x->dtype) ? x->dtype : DType::float64));
    }
    result = common_dtype(floats);
    work = is_complex(result) ? DType::complex128 : DType::float64;
  }

  NodePtr matrices(const NodePtr& x) const {
    if (x->shape.size() < 2)
      fail<ProgramError>("this needs a matrix, not an array of shape {}", to_string(x->shape));
    return cast(without_labels(x), work);
  }
  NodePtr squares(const NodePtr& x) const {
    auto widened = matrices(x);
    if (rows_of(x) != columns_of(x))
      fail<ProgramError>("this needs a square matrix, not the shape {}", to_string(x->shape));
    return widened;
  }
  NodePtr rounded(const NodePtr& x) const { return cast(x, result); }
  NodePtr rounded_real(const NodePtr& x) const {
    return cast(ufunc("real", {x}), real_dtype(result));
  }

  DType result;
  DType work;
};

}  // namespace headrace::fn
