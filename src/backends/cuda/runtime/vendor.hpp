// cuBLAS, cuSOLVER and cuFFT. Each is loaded, and gets its handle, when a kernel first needs it.
#pragma once

#include <cublas_v2.h>
#include <cufftXt.h>
#include <cusolverDn.h>

#include <mutex>

#include "backends/cuda/runtime/driver.hpp"
#include "core/types/dtype.hpp"

namespace headrace::cuda {

/// Throws ResourceError if the toolkit's library of that name and version is not installed.
platform::Library toolkit_library(std::string_view title, int major);

struct Cublas {
  platform::Library library = toolkit_library("cuBLAS", CUBLAS_VER_MAJOR);
  HR_LOADED(cublasCreate);
  HR_LOADED(cublasDestroy);
  HR_LOADED(cublasSetStream);
  HR_LOADED(cublasSetWorkspace);
  HR_LOADED(cublasGemmStridedBatchedEx_64);
  HR_LOADED(cublasDtrsm_64);
  HR_LOADED(cublasZtrsm_64);
  HR_LOADED(cublasSgeam_64);
  HR_LOADED(cublasDgeam_64);
  HR_LOADED(cublasCgeam_64);
  HR_LOADED(cublasZgeam_64);
};

struct Cusolver {
  platform::Library library = toolkit_library("cuSOLVER", CUSOLVER_VER_MAJOR);
  HR_LOADED(cusolverDnCreate);
  HR_LOADED(cusolverDnDestroy);
  HR_LOADED(cusolverDnCreateParams);
  HR_LOADED(cusolverDnDestroyParams);
  HR_LOADED(cusolverDnSetStream);
  HR_LOADED(cusolverDnXpotrf_bufferSize);
  HR_LOADED(cusolverDnXpotrf);
  HR_LOADED(cusolverDnXgetrf_bufferSize);
  HR_LOADED(cusolverDnXgetrf);
  HR_LOADED(cusolverDnXgeqrf_bufferSize);
  HR_LOADED(cusolverDnXgeqrf);
  HR_LOADED(cusolverDnDorgqr_bufferSize);
  HR_LOADED(cusolverDnDorgqr);
  HR_LOADED(cusolverDnZungqr_bufferSize);
  HR_LOADED(cusolverDnZungqr);
  HR_LOADED(cusolverDnXgesvd_bufferSize);
  HR_LOADED(cusolverDnXgesvd);
  HR_LOADED(cusolverDnXsyevd_bufferSize);
  HR_LOADED(cusolverDnXsyevd);
};

struct Cufft {
  platform::Library library = toolkit_library("cuFFT", CUFFT_VER_MAJOR);
  HR_LOADED(cufftCreate);
  HR_LOADED(cufftDestroy);
  HR_LOADED(cufftSetAutoAllocation);
  HR_LOADED(cufftMakePlanMany64);
  HR_LOADED(cufftSetWorkArea);
  HR_LOADED(cufftSetStream);
  HR_LOADED(cufftXtExec);
};

/// One of those three.
template <class Table>
const Table& loaded() {
  static const Table table;
  return table;
}

cudaDataType cuda_type(DType dtype);

/// A device's handles. The stages that use them may be prepared at once, but run one at a time.
class Vendor {
 public:
  explicit Vendor(const Context& context) : context_(context) {}
  Vendor(const Vendor&) = delete;
  Vendor& operator=(const Vendor&) = delete;
  ~Vendor();

  /// Calls a function of a table in the context, and throws ResourceError unless it returns 0.
  template <class Table, class Function, class... Args>
  void call(std::string_view action, Function Table::*function, Args... args) const {
    const auto& table = loaded<Table>();
    int status = 0;
    driver().check(context_.within([&] {
      status = (table.*function)(args...);
      return CUDA_SUCCESS;
    }),
                   action);
    check(status, action);
  }

  const Context& context() const { return context_; }
  cublasHandle_t blas();
  /// The same, with its calls going to this stream and workspace.
  cublasHandle_t blas(CUstream stream, std::byte* workspace, std::int64_t bytes);
  cusolverDnHandle_t solver();
  cusolverDnParams_t solver_params();

  /// Of a matrix in columns. The extents are those of the copy.
  struct Copy {
    const std::byte* from;
    std::int64_t from_pitch;
    std::byte* to;
    std::int64_t to_pitch;
    std::int64_t rows;
    std::int64_t columns;
    cublasOperation_t turn = CUBLAS_OP_N;
  };
  void copy(const Copy& copy, DType dtype);

 private:
  static void check(int status, std::string_view action);

  const Context& context_;
  std::mutex making_blas_;
  std::mutex making_solver_;
  cublasHandle_t blas_ = nullptr;
  cusolverDnHandle_t solver_ = nullptr;
  cusolverDnParams_t params_ = nullptr;
};

}  // namespace headrace::cuda
