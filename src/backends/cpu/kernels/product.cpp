#include "backends/cpu/kernels/product.hpp"

#include <cstring>

#include "backends/cpu/blas.hpp"
#include "backends/matrices.hpp"
#include "core/geometry/copy.hpp"
#include "functions/linalg/kernels/product.hpp"

namespace headrace::cpu {
namespace {

using Form = fn::Product::Form;

char letter_for(Form form) { return form == Form::plain ? 'N' : form == Form::adjoint ? 'C' : 'T'; }

class Multiplier final : public Executable {
 public:
  explicit Multiplier(fn::ProductKernel kernel)
      : kernel_(std::move(kernel)),
        hermitian_(kernel_.product.left == Form::adjoint || kernel_.product.right == Form::adjoint),
        gemm_("gemm", kernel_.dtype),
        syrk_(hermitian_ ? "herk" : "syrk", kernel_.dtype) {}

  /// OpenBLAS has its own buffers, so this is counted and never touched.
  std::int64_t workspace_bytes() const override {
    const auto side = fn::most_packed(kernel_.room_bytes, kernel_.dtype);
    return fn::packing_bytes(std::min(kernel_.shape.end()[-2], side),
                             std::min(kernel_.shape.back(), side), kernel_.depth, kernel_.dtype);
  }
  std::string describe(const Shape& /*tile*/) const override {
    return kernel_.product.symmetric ? "OpenBLAS on the tiles of one triangle, which is mirrored"
                                     : "OpenBLAS on each tile";
  }

  void run(const graph::Launch& launch) const override {
    const bool symmetric = kernel_.product.symmetric;
    const auto below = launch.start.end()[-2] - launch.start.back();
    if (symmetric && below < 0) return;
    const backends::Multiplicand left(kernel_, launch, 0);
    const backends::Multiplicand right(kernel_, launch, 1);
    const auto pitch = backends::row_pitch(launch.arguments[2]);
    const auto rows = launch.extent.end()[-2];
    const auto columns = launch.extent.back();
    const auto depth = launch.depth.extent;
    alignas(16) const auto one = ops::encode(1.0, kernel_.dtype);
    // OpenBLAS clears row by row, which for short ones takes as long as the product.
    const bool clears = launch.depth.start == 0 && pitch == columns && columns < 32;
    alignas(16) const auto so_far =
        ops::encode(launch.depth.start == 0 && !clears ? 0.0 : 1.0, kernel_.dtype);
    with_blas_threads(1, [&] {
      graph::for_each_index(launch.extent, fn::matrix_axes(launch.extent.size()),
                            [&](const Shape& index) {
                              auto* result = launch.arguments[2].at(index, left.item_bytes);
                              if (clears) std::memset(result, 0, rows * columns * left.item_bytes);
                              if (symmetric && below == 0) {
                                syrk_('U', letter_for(right.form), rows, depth, &one,
                                      right.at(index), right.pitch, &so_far, result, pitch);
                              } else {
                                gemm_(letter_for(right.form), letter_for(left.form), columns, rows,
                                      depth, &one, right.at(index), right.pitch, left.at(index),
                                      left.pitch, &so_far, result, pitch);
                              }
                              if (symmetric && launch.depth.start + depth == kernel_.depth)
                                mirror(result, {rows, columns}, pitch, below);
                            });
    });
  }

 private:
  /// Copies what a tile has under the diagonal, from which its first element is `below` rows down.
  void mirror(std::byte* tile, const Shape& extent, std::int64_t pitch, std::int64_t below) const {
    constexpr std::int64_t band = 16;
    const auto item = width(kernel_.dtype);
    auto* image = tile + below * (1 - pitch) * item;
    const auto copy = [&](std::int64_t row, std::int64_t rows, std::int64_t column,
                          std::int64_t columns) {
      const std::array<Stride, 2> loops{{{rows, pitch, 1}, {columns, 1, pitch}}};
      auto* to = image + (column * pitch + row) * item;
      copy_strided(tile + (row * pitch + column) * item, to, loops, item);
      for (std::int64_t i = 0; hermitian_ && i < rows * columns; ++i)
        to[(i / rows * pitch + i % rows + 1) * item - 1] ^= std::byte{0x80};  // The last sign bit.
    };
    if (below > 0) return copy(0, extent[0], 0, extent[1]);
    for (std::int64_t row = 0; row < extent[0]; ++row) {
      const auto first = row / band * band;
      if (row == first) copy(first, std::min(band, extent[0] - first), 0, first);
      copy(row, 1, first, row - first);
    }
  }

  fn::ProductKernel kernel_;
  bool hermitian_;
  Routine gemm_;
  Routine syrk_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::ProductKernel& kernel, const Target& /*target*/) {
  return std::make_unique<Multiplier>(kernel);
}

}  // namespace headrace::cpu
