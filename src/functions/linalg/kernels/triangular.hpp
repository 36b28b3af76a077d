#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// X with T @ X == B, where T is a triangle of the first argument and B is the second. Both have
/// the same batch axes, and float64 or complex128.
struct Triangular {
  bool lower = true;
  bool unit_diagonal = false;
  bool from_right = false;  ///< X @ T == B instead.
};

/// Its inputs are whole triangles, which are dense in their window, and the sides.
class TriangularKernel final : public Kernel {
 public:
  TriangularKernel(Triangular which, const Node& sides);

  std::string name() const override { return "triangular"; }
  Shape parameters() const override;
  Footprint footprint(std::size_t input) const override;
  NodePtr reached(std::size_t /*input*/, const NodePtr& flags) const override {
    return any_along(flags, {-2, -1}, shape);
  }
  NodePtr split(const NodePtr& node, const Limits& limits) const override;
  KernelPtr fitted(const Node& node, const Limits& limits) const override;
  std::int64_t library_calls(const Shape& extent) const override;
  double cpu_ns_per_element() const override;
  Shape tile_for(const Shape& extent, int workers) const override;
  std::string describe(const std::vector<std::string>& names) const override;

  /// The axis that is as long as the triangle.
  std::size_t axis() const { return shape.size() - (how.from_right ? 1 : 2); }
  std::int64_t order() const { return shape[axis()]; }

  Triangular how;
  DType dtype;
  std::int64_t room_bytes = 0;  ///< As a product's.
};

}  // namespace headrace::fn
