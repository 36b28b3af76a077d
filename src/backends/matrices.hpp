// How the matrices of a launch are handed to a BLAS. It sees a window's rows as columns, and so is
// asked for the transposed result: C.T = B.T @ A.T.
#pragma once

#include "functions/linalg/kernels/product.hpp"
#include "graph/launch.hpp"
#include "plan/plan.hpp"

namespace headrace::backends {

/// The step from one row of a window's matrices to the next.
inline std::int64_t row_pitch(const graph::Argument& argument) {
  return argument.strides.end()[-2];
}

/// The longest axis of a launch's batch of matrices, which one call of a BLAS takes.
struct BatchAxis {
  explicit BatchAxis(const graph::Launch& launch) : whole(fn::matrix_axes(launch.extent.size())) {
    const auto batch = restrict_to(launch.extent, ~whole);
    axis = std::ranges::max_element(batch) - batch.begin();
    count = batch[axis];
    whole.set(axis);
  }
  std::int64_t step(const graph::Argument& argument) const {
    return count > 1 ? argument.strides[axis] : 0;
  }

  AxisSet whole;  ///< All that a call takes.
  std::size_t axis = 0;
  std::int64_t count = 0;
};

/// One side of a product.
struct Multiplicand {
  Multiplicand(const fn::ProductKernel& kernel, const graph::Launch& launch, std::size_t side)
      : argument(launch.arguments[side]),
        form(side == 0 ? kernel.product.left : kernel.product.right),
        pitch(std::max(argument.across, argument.strides.end()[side == 0 ? -2 : -1])),
        skipped(launch.depth.start * argument.across),
        item_bytes(width(kernel.dtype)) {}

  std::byte* at(const Shape& index) const { return argument.at(index, item_bytes, skipped); }

  const graph::Argument& argument;
  fn::Product::Form form;
  std::int64_t pitch;
  std::int64_t skipped;
  std::int64_t item_bytes;
};

}  // namespace headrace::backends
