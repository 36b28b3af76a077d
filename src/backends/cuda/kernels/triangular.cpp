#include "backends/cuda/kernels/algebra.hpp"
#include "backends/cuda/runtime/vendor.hpp"
#include "backends/matrices.hpp"

namespace headrace::cuda {
namespace {

class Substituter final : public Executable {
 public:
  Substituter(fn::TriangularKernel kernel, Vendor& vendor)
      : kernel_(std::move(kernel)), vendor_(vendor) {
    vendor_.blas();
  }

  std::string describe(const Shape& /*tile*/) const override { return "cuBLAS on each matrix"; }

  void launch(exec::Stream& queue, const graph::Launch& launch) const override {
    auto* stream = handle_of(queue);
    auto* handle = vendor_.blas(stream, launch.workspace, workspace_bytes(kernel_));
    const auto& how = kernel_.how;
    const auto item = width(kernel_.dtype);
    const auto pitch = backends::row_pitch(launch.arguments[2]);
    const auto rows = launch.extent.end()[-2];
    const auto columns = launch.extent.back();
    graph::for_each_index(
        launch.extent, fn::matrix_axes(launch.extent.size()), [&](const Shape& index) {
          auto* result = launch.arguments[2].at(index, item);
          vendor_.copy({launch.arguments[1].at(index, item),
                        backends::row_pitch(launch.arguments[1]), result, pitch, columns, rows},
                       kernel_.dtype);
          const auto substitute = [&](auto trsm, auto one) {
            using T = decltype(one);
            vendor_.call("solve a triangle", trsm, handle,
                         how.from_right ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
                         how.lower ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                         how.unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, columns, rows,
                         &one, reinterpret_cast<const T*>(launch.arguments[0].at(index, item)),
                         kernel_.order(), reinterpret_cast<T*>(result), pitch);
          };
          is_complex(kernel_.dtype) ? substitute(&Cublas::cublasZtrsm_64, cuDoubleComplex{1, 0})
                                    : substitute(&Cublas::cublasDtrsm_64, 1.0);
        });
  }

 private:
  fn::TriangularKernel kernel_;
  Vendor& vendor_;
};

}  // namespace

std::int64_t workspace_bytes(const fn::TriangularKernel& kernel) {
  return blas_workspace_bytes(kernel.room_bytes);
}

std::unique_ptr<Executable> prepare(const fn::TriangularKernel& kernel, Modules& modules) {
  return std::make_unique<Substituter>(kernel, modules.vendor());
}

}  // namespace headrace::cuda
