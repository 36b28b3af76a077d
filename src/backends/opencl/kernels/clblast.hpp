// CLBlast's routines for matrices in rows, of any of the four dtypes.
#pragma once

#include "backends/opencl/runtime/memory.hpp"
#include "functions/linalg/kernels/product.hpp"

namespace headrace::opencl {

/// A batch of matrices as they are stored. All of it lies within `most_elements` of its first.
struct Matrices {
  /// CLBlast counts in `int`.
  static constexpr std::int64_t most_elements = std::int64_t{1} << 30;

  const std::byte* first = nullptr;
  std::int64_t pitch = 0;
  std::int64_t step = 0;  ///< To the next matrix.
  fn::Product::Form form = fn::Product::Form::plain;
};

struct Multiplication {
  Matrices left;
  Matrices right;
  Matrices result;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0;
  std::int64_t count = 1;
  bool adds = false;  ///< To what the result holds.
};

struct Clblast {
  /// What it needs for padded copies of one product's matrices.
  std::int64_t copy_bytes(const Multiplication& product) const;
  /// The copies go to an aligned address. Without any, the batch may have several products.
  void multiply(const Multiplication& product, const std::byte* copies, std::int64_t bytes) const;
  /// Writes `from`, in its form, to a matrix of this extent.
  void copy(const Matrices& from, const Matrices& to, std::int64_t rows,
            std::int64_t columns) const;

  const Memory& memory;
  cl_command_queue queue;
  DType dtype;
};

}  // namespace headrace::opencl
