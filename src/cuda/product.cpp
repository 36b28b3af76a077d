#include "cuda/algebra.hpp"
#include "cuda/vendor.hpp"
#include "exec/matrices.hpp"
#include "plan/footprint.hpp"

namespace headrace::cuda {
namespace {

cublasOperation_t operation_for(expr::Product::Form form) {
  using enum expr::Product::Form;
  return form == plain ? CUBLAS_OP_N : form == adjoint ? CUBLAS_OP_C : CUBLAS_OP_T;
}

class Multiplier final : public Executable {
 public:
  Multiplier(plan::ProductKernel kernel, Vendor& vendor)
      : kernel_(std::move(kernel)), vendor_(vendor) {
    vendor_.blas();
  }

  std::string describe(const Shape& /*tile*/) const override {
    return "cuBLAS on the whole block, without TF32";
  }

  void launch(CUstream stream, const exec::Launch& launch) const override {
    auto* handle = vendor_.blas(stream, launch.workspace, workspace_bytes(kernel_));
    const exec::Multiplicand left(kernel_, launch, 0);
    const exec::Multiplicand right(kernel_, launch, 1);
    const auto& result = launch.arguments[2];
    // One call takes the longest axis of the batch.
    auto whole = plan::matrix_axes(launch.extent.size());
    const auto batch = restrict_to(launch.extent, ~whole);
    const auto axis = std::ranges::max_element(batch) - batch.begin();
    const auto step = [&](const exec::Argument& argument) {
      return batch[axis] > 1 ? argument.strides[axis] : 0;
    };
    alignas(16) const auto one = ops::encode(1.0, kernel_.dtype);
    alignas(16) const auto so_far = ops::encode(launch.depth.start == 0 ? 0.0 : 1.0, kernel_.dtype);
    const auto type = cuda_type(kernel_.dtype);
    const bool single = real_dtype(kernel_.dtype) == DType::float32;
    exec::for_each_index(launch.extent, whole.set(axis), [&](const Shape& index) {
      vendor_.call("multiply matrices", &Cublas::cublasGemmStridedBatchedEx_64, handle,
                   operation_for(right.form), operation_for(left.form), launch.extent.back(),
                   launch.extent.end()[-2], launch.depth.extent, &one, right.at(index), type,
                   right.pitch, step(right.argument), left.at(index), type, left.pitch,
                   step(left.argument), &so_far, result.at(index, left.item_bytes), type,
                   exec::row_pitch(result), step(result), batch[axis],
                   single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
    });
  }

 private:
  plan::ProductKernel kernel_;
  Vendor& vendor_;
};

}  // namespace

/// No GPU is advised to have more.
std::int64_t blas_workspace_bytes(std::int64_t room_bytes) {
  return round_up(std::clamp(room_bytes, 16 * KiB, 32 * MiB), plan::buffer_alignment);
}

std::int64_t workspace_bytes(const plan::ProductKernel& kernel) {
  return blas_workspace_bytes(kernel.room_bytes);
}

std::unique_ptr<Executable> prepare(const plan::ProductKernel& kernel, Modules& modules) {
  return std::make_unique<Multiplier>(kernel, modules.vendor());
}

}  // namespace headrace::cuda
