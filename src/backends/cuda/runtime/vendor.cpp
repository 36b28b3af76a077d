#include "backends/cuda/runtime/vendor.hpp"

#include "backends/cuda/runtime/compiler.hpp"
#include "core/errors.hpp"

namespace headrace::cuda {

platform::Library toolkit_library(std::string_view title, int major) {
  return {toolkit_paths(fmt::format("lib{}.so.{}", lower_case(title), major)),
          fmt::format("{}, a part of the CUDA toolkit, is not installed", title)};
}

cudaDataType cuda_type(DType dtype) {
  switch (dtype) {
    case DType::float32: return CUDA_R_32F;
    case DType::float64: return CUDA_R_64F;
    case DType::complex64: return CUDA_C_32F;
    default: return CUDA_C_64F;
  }
}

Vendor::~Vendor() {
  if (blas_ == nullptr && solver_ == nullptr && params_ == nullptr) return;
  context_.within([&] {
    if (params_ != nullptr) loaded<Cusolver>().cusolverDnDestroyParams(params_);
    if (solver_ != nullptr) loaded<Cusolver>().cusolverDnDestroy(solver_);
    if (blas_ != nullptr) loaded<Cublas>().cublasDestroy(blas_);
    return CUDA_SUCCESS;
  });
}

void Vendor::check(int status, std::string_view action) {
  if (status != 0)
    fail<ResourceError>("CUDA's library cannot {}: status {}; use --device cpu", action, status);
}

cublasHandle_t Vendor::blas() {
  const std::scoped_lock lock(making_blas_);
  if (blas_ == nullptr) call("start cuBLAS", &Cublas::cublasCreate, &blas_);
  return blas_;
}

cublasHandle_t Vendor::blas(CUstream stream, std::byte* workspace, std::int64_t bytes) {
  call("choose a stream", &Cublas::cublasSetStream, blas(), stream);  // Which resets the workspace.
  call("take a workspace", &Cublas::cublasSetWorkspace, blas_, workspace, bytes);
  return blas_;
}

cusolverDnHandle_t Vendor::solver() {
  const std::scoped_lock lock(making_solver_);
  if (solver_ == nullptr) call("start cuSOLVER", &Cusolver::cusolverDnCreate, &solver_);
  return solver_;
}

cusolverDnParams_t Vendor::solver_params() {
  if (params_ == nullptr) call("start cuSOLVER", &Cusolver::cusolverDnCreateParams, &params_);
  return params_;
}

void Vendor::copy(const Copy& copy, DType dtype) {
  const auto add_nothing = [&](auto geam, auto one) {
    using T = decltype(one);
    const T zero{};
    auto* to = reinterpret_cast<T*>(copy.to);
    call("copy a matrix", geam, blas(), copy.turn, CUBLAS_OP_N, copy.rows, copy.columns, &one,
         reinterpret_cast<const T*>(copy.from), copy.from_pitch, &zero, to, copy.to_pitch, to,
         copy.to_pitch);
  };
  switch (dtype) {
    case DType::float32: return add_nothing(&Cublas::cublasSgeam_64, 1.0F);
    case DType::float64: return add_nothing(&Cublas::cublasDgeam_64, 1.0);
    case DType::complex64: return add_nothing(&Cublas::cublasCgeam_64, cuComplex{1, 0});
    default: return add_nothing(&Cublas::cublasZgeam_64, cuDoubleComplex{1, 0});
  }
}

}  // namespace headrace::cuda
