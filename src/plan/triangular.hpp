#pragma once

#include "expr/node.hpp"

namespace headrace::plan {

/// Its operands are whole triangles, which are dense in their window, the sides, and the result.
struct TriangularKernel {
  expr::Triangular how;
  DType dtype = DType::float64;
  Shape shape;
  std::int64_t room_bytes = 0;  ///< As a product's.

  /// The axis that is as long as the triangle.
  std::size_t axis() const { return shape.size() - (how.from_right ? 1 : 2); }
  std::int64_t order() const { return shape[axis()]; }
};

AxisSet whole_axes(const TriangularKernel& kernel);
Shape tile_for(const TriangularKernel& kernel, const Shape& extent, int workers);
double cpu_ns_per_element(const TriangularKernel& kernel);
std::vector<std::string> describe(const TriangularKernel& kernel,
                                  const std::vector<std::string>& names);

}  // namespace headrace::plan
