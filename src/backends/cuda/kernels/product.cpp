#include "backends/cuda/kernels/algebra.hpp"
#include "backends/cuda/runtime/vendor.hpp"
#include "backends/matrices.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::cuda {
namespace {

cublasOperation_t operation_for(fn::Product::Form form) {
  using enum fn::Product::Form;
  return form == plain ? CUBLAS_OP_N : form == adjoint ? CUBLAS_OP_C : CUBLAS_OP_T;
}

class Multiplier final : public Executable {
 public:
  Multiplier(fn::ProductKernel kernel, Vendor& vendor)
      : kernel_(std::move(kernel)), vendor_(vendor) {
    vendor_.blas();
  }

  std::string describe(const Shape& tile) const override {
    return band_rows(tile) < tile.end()[-2]
               ? "cuBLAS on the bands of one triangle, which is mirrored, without TF32"
               : "cuBLAS on the whole block, without TF32";
  }

  void launch(exec::Stream& queue, const graph::Launch& launch) const override {
    auto* stream = handle_of(queue);
    vendor_.blas(stream, launch.workspace, workspace_bytes(kernel_));
    const auto [rows, band] = std::pair(launch.extent.end()[-2], band_rows(launch.extent));
    if (band >= rows) return multiply(launch, 0, rows, launch.extent.back());
    for (std::int64_t first = 0; first < rows; first += band) {
      const auto count = std::min(band, rows - first);
      multiply(launch, first, count, first + count);
      if (first > 0 && launch.depth.start + launch.depth.extent == kernel_.depth)
        mirror(launch, first, count);
    }
  }

 private:
  /// Eight bands of a symmetric result spare 7/16 of the work, if each still fills the GPU.
  std::int64_t band_rows(const Shape& extent) const {
    const auto rows = extent.end()[-2];
    return kernel_.product.symmetric
               ? std::max<std::int64_t>(1024, round_up(ceil_div(rows, 8), 256))
               : rows;
  }

  /// The first columns of the rows from `first` on.
  void multiply(const graph::Launch& launch, std::int64_t first, std::int64_t rows,
                std::int64_t columns) const {
    const backends::Multiplicand left(kernel_, launch, 0);
    const backends::Multiplicand right(kernel_, launch, 1);
    const auto& result = launch.arguments[2];
    const backends::BatchAxis batch(launch);
    alignas(16) const auto one = ops::encode(1.0, kernel_.dtype);
    alignas(16) const auto so_far = ops::encode(launch.depth.start == 0 ? 0.0 : 1.0, kernel_.dtype);
    const auto type = cuda_type(kernel_.dtype);
    const bool single = real_dtype(kernel_.dtype) == DType::float32;
    graph::for_each_index(launch.extent, batch.whole, [&](Shape index) {
      index.end()[-2] = first;
      vendor_.call("multiply matrices", &Cublas::cublasGemmStridedBatchedEx_64, vendor_.blas(),
                   operation_for(right.form), operation_for(left.form), columns, rows,
                   launch.depth.extent, &one, right.at(index), type, right.pitch,
                   batch.step(right.argument), left.at(index), type, left.pitch,
                   batch.step(left.argument), &so_far, result.at(index, left.item_bytes), type,
                   backends::row_pitch(result), batch.step(result), batch.count,
                   single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
    });
  }

  /// Copies what a band has left of its square on the diagonal to above that square.
  void mirror(const graph::Launch& launch, std::int64_t first, std::int64_t rows) const {
    const auto& result = launch.arguments[2];
    const auto pitch = backends::row_pitch(result);
    const auto item = width(kernel_.dtype);
    const auto turn = operation_for(std::max(kernel_.product.left, kernel_.product.right));
    graph::for_each_index(launch.extent, fn::matrix_axes(launch.extent.size()),
                          [&](const Shape& index) {
                            vendor_.copy({result.at(index, item, first * pitch), pitch,
                                          result.at(index, item, first), pitch, rows, first, turn},
                                         kernel_.dtype);
                          });
  }

  fn::ProductKernel kernel_;
  Vendor& vendor_;
};

}  // namespace

/// No GPU is advised to have more.
std::int64_t blas_workspace_bytes(std::int64_t room_bytes) {
  return round_up(std::clamp(room_bytes, 16 * KiB, 32 * MiB), graph::buffer_alignment);
}

std::int64_t workspace_bytes(const fn::ProductKernel& kernel) {
  return blas_workspace_bytes(kernel.room_bytes);
}

std::unique_ptr<Executable> prepare(const fn::ProductKernel& kernel, Modules& modules) {
  return std::make_unique<Multiplier>(kernel, modules.vendor());
}

}  // namespace headrace::cuda
