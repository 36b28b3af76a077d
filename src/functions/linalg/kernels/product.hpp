// The kernels of this folder leave their arithmetic to BLAS and LAPACK. Matrices lie along the last
// two axes, and the axes before those make a batch.
#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// Of two arguments with the result's rank and dtype. A batch axis of length one is broadcast. No
/// matrix has just one row or column.
struct Product {
  enum class Form : std::uint8_t { plain, transposed, adjoint };

  Form left = Form::plain;
  Form right = Form::plain;
  /// Set by the planner: both arguments are one node, and the result is computed whole, so one
  /// window serves both sides and one triangle is the mirror of the other.
  bool symmetric = false;
};

/// The matrix that an operand stands for.
NodePtr in_form(const NodePtr& x, Product::Form form);

class ProductKernel final : public Kernel {
 public:
  ProductKernel(Product how, const Node& left, const Node& right, Shape domain);

  std::string name() const override { return "product"; }
  Shape parameters() const override;
  Footprint footprint(std::size_t side) const override;
  NodePtr reached(std::size_t side, const NodePtr& flags) const override;
  NodePtr split(const NodePtr& node, const Limits& limits) const override;
  KernelPtr fitted(const Node& node, const Limits& limits) const override;
  double slowdown(const Shape& tile, std::int64_t turn) const override;
  double cpu_ns_per_element() const override;
  Shape tile_for(const Shape& extent, int workers) const override;
  std::string describe(const std::vector<std::string>& names) const override;

  Product product;
  DType dtype;
  std::array<Shape, 2> sides;
  std::int64_t room_bytes = 0;  ///< What each caller of the library may spend on its workspace.
};

/// The most rows or columns that BLAS is given at once on a CPU, where it packs copies of them.
std::int64_t most_packed(std::int64_t room_bytes, DType dtype);
/// What those copies take.
std::int64_t packing_bytes(std::int64_t rows, std::int64_t columns, std::int64_t depth,
                           DType dtype);
/// What one multiplication and addition takes a core, in a large product.
double multiply_add_ns(DType dtype);

/// The last two of so many.
inline AxisSet matrix_axes(std::size_t rank) { return AxisSet().set(rank - 1).set(rank - 2); }
/// A tile of `rows` by `columns`, with enough of the batch to be worth a worker's while.
Shape batched_tile(Shape extent, std::int64_t rows, std::int64_t columns, int workers);

/// Selects an input's whole matrix for each element of the result's.
Selection batch_of(const Shape& input);

}  // namespace headrace::fn
