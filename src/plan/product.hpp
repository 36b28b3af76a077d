// A product's result is a window like any other, but its sweep has one more axis than the pass's
// domain, the depth over which it sums. For each block, the stages before the product take turns
// along that axis, and each turn adds to the window. Then the stages after it run once.
#pragma once

#include "expr/node.hpp"

namespace headrace::plan {

/// A launch has a stretch of the depth, and the one that starts at 0 starts afresh.
struct ProductKernel {
  expr::Product product;
  DType dtype = DType::float64;
  Shape shape;
  std::int64_t depth = 1;
  std::int64_t room_bytes = 0;  ///< What each caller of the library may spend on its workspace.
};

/// The most rows or columns that BLAS is given at once on a CPU, where it packs copies of them.
std::int64_t most_packed(std::int64_t room_bytes, DType dtype);
/// What those copies take.
std::int64_t packing_bytes(std::int64_t rows, std::int64_t columns, std::int64_t depth,
                           DType dtype);
/// What one multiplication and addition takes a core, in a large product.
double multiply_add_ns(DType dtype);
/// How many times as long the product takes for being cut into such tiles and turns.
double slowdown(const Shape& tile, std::int64_t depth);

AxisSet whole_axes(const ProductKernel& kernel);
Shape tile_for(const ProductKernel& kernel, const Shape& extent, int workers);
double cpu_ns_per_element(const ProductKernel& kernel);
std::vector<std::string> describe(const ProductKernel& kernel,
                                  const std::vector<std::string>& names);

/// The last two of so many.
inline AxisSet matrix_axes(std::size_t rank) { return AxisSet().set(rank - 1).set(rank - 2); }
/// A tile of `rows` by `columns`, with enough of the batch to be worth a worker's while.
Shape batched_tile(Shape extent, std::int64_t rows, std::int64_t columns, int workers);

}  // namespace headrace::plan
