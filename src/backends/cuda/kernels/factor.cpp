#include <climits>

#include "backends/cuda/kernels/algebra.hpp"
#include "backends/cuda/runtime/vendor.hpp"
#include "core/errors.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::cuda {
namespace {

using Wanted = fn::Factor::Kind;

/// cuSOLVER's calls for one matrix. Without addresses, it only finds out what they need.
class Solving {
 public:
  struct Addresses {
    std::byte* matrix = nullptr;
    std::byte* result = nullptr;
    std::byte* list = nullptr;  ///< Of pivots, reflections' factors, or values.
    int* info = nullptr;
    std::byte* work = nullptr;
  };

  Solving(const fn::FactorKernel& kernel, Vendor& vendor, const Addresses& at)
      : kernel_(kernel), vendor_(vendor), at_(at) {
    const auto m = kernel.rows;
    const auto n = kernel.columns;
    const auto type = cuda_type(kernel.dtype);
    const bool vectors = kernel.result_columns() > 1;
    switch (kernel.kind) {
      case Wanted::cholesky:
        solve(&Cusolver::cusolverDnXpotrf_bufferSize, &Cusolver::cusolverDnXpotrf,
              CUBLAS_FILL_MODE_LOWER, n, type, at.matrix, n, type);
        break;
      case Wanted::lu:
        measure(&Cusolver::cusolverDnXgetrf_bufferSize, m, n, type, at.matrix, m, type);
        run(&Cusolver::cusolverDnXgetrf, m, n, type, at.matrix, m,
            reinterpret_cast<std::int64_t*>(at.list), type);
        break;
      case Wanted::r:
      case Wanted::q:
        solve(&Cusolver::cusolverDnXgeqrf_bufferSize, &Cusolver::cusolverDnXgeqrf, m, n, type,
              at.matrix, m, type, at.list, type);
        if (kernel.kind == Wanted::r) break;
        is_complex(kernel.dtype)
            ? expand<cuDoubleComplex>(&Cusolver::cusolverDnZungqr_bufferSize,
                                      &Cusolver::cusolverDnZungqr)
            : expand<double>(&Cusolver::cusolverDnDorgqr_bufferSize, &Cusolver::cusolverDnDorgqr);
        break;
      case Wanted::singular_values:
      case Wanted::svd: {
        const signed char job = vectors ? 'A' : 'N';
        const auto column = [&](std::int64_t number) {
          return vectors && at.result != nullptr ? at.result + number * n * width(kernel.dtype)
                                                 : nullptr;
        };
        solve(&Cusolver::cusolverDnXgesvd_bufferSize, &Cusolver::cusolverDnXgesvd, job, job, n, n,
              type, at.matrix, n, CUDA_R_64F, at.list, type, column(1), n, type, column(n + 1), n,
              type);
        break;
      }
      default:
        solve(&Cusolver::cusolverDnXsyevd_bufferSize, &Cusolver::cusolverDnXsyevd,
              vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
              CUBLAS_FILL_MODE_LOWER, n, type, at.matrix, n, CUDA_R_64F, at.list, type);
    }
  }

  std::int64_t work_bytes() const { return static_cast<std::int64_t>(work_bytes_); }

 private:
  template <class Function, class... Args>
  void measure(Function function, Args... args) {
    std::size_t host_bytes = 0;
    vendor_.call("size a factorisation", function, vendor_.solver(), vendor_.solver_params(),
                 args..., &work_bytes_, &host_bytes);
    if (at_.work != nullptr) on_host_.resize(host_bytes);
  }

  template <class Function, class... Args>
  void run(Function function, Args... args) {
    if (at_.work == nullptr) return;
    vendor_.call("factor a matrix", function, vendor_.solver(), vendor_.solver_params(), args...,
                 at_.work, work_bytes_, on_host_.data(), on_host_.size(), at_.info);
  }

  template <class Size, class Function, class... Args>
  void solve(Size size, Function function, Args... args) {
    measure(size, args...);
    run(function, args...);
  }

  /// Turns the reflections into Q.
  template <class T, class Size, class Function>
  void expand(Size size, Function function) {
    if (kernel_.rows * kernel_.result_columns() > INT_MAX)
      fail<ResourceError>("this Q is too large for cuSOLVER; lower --device-memory");
    const auto m = static_cast<int>(kernel_.rows);
    const auto count = static_cast<int>(kernel_.result_columns());
    const auto k = static_cast<int>(std::min(kernel_.rows, kernel_.columns));
    auto* matrix = reinterpret_cast<T*>(at_.matrix);
    auto* factors = reinterpret_cast<T*>(at_.list);
    int elements = 0;
    vendor_.call("size a factorisation", size, vendor_.solver(), m, count, k, matrix, m, factors,
                 &elements);
    work_bytes_ = std::max(work_bytes_, elements * sizeof(T));
    if (at_.work == nullptr) return;
    vendor_.call("make Q", function, vendor_.solver(), m, count, k, matrix, m, factors,
                 reinterpret_cast<T*>(at_.work), elements, at_.info);
  }

  const fn::FactorKernel& kernel_;
  Vendor& vendor_;
  Addresses at_;
  std::size_t work_bytes_ = 0;
  std::vector<std::byte> on_host_;  ///< It must last until the stream is done.
};

/// The workspace is the copy, the list, the status, and then cuSOLVER's own.
std::int64_t list_bytes(const fn::FactorKernel& kernel) {
  return round_up(kernel.columns * width(kernel.dtype), graph::buffer_alignment);
}

class Factorer final : public Executable {
 public:
  Factorer(fn::FactorKernel kernel, Vendor& vendor) : kernel_(std::move(kernel)), vendor_(vendor) {
    vendor_.solver();  // First, as it loads both libraries before it waits for the context.
    vendor_.blas();
  }

  std::string describe(const Shape& /*tile*/) const override { return "cuSOLVER on each matrix"; }

  void launch(exec::Stream& queue, const graph::Launch& launch) const override {
    auto* stream = handle_of(queue);
    auto* list = launch.workspace + kernel_.copy_bytes();
    auto* info = list + list_bytes(kernel_);
    auto* work = info + graph::buffer_alignment;
    vendor_.blas(stream, work, 0);
    vendor_.call("choose a stream", &Cusolver::cusolverDnSetStream, vendor_.solver(), stream);
    graph::for_each_index(launch.extent, kernel_.whole_axes, [&](const Shape& index) {
      auto* result = launch.arguments[1].at(index, item_);
      const auto column = kernel_.in_place();
      factor(stream, launch.arguments[0].at(index, item_),
             {column ? result + *column * kernel_.rows * item_ : launch.workspace, result, list,
              reinterpret_cast<int*>(info), work});
    });
  }

 private:
  void factor(CUstream stream, const std::byte* input, const Solving::Addresses& at) const {
    const auto [m, n] = std::pair(kernel_.rows, kernel_.columns);
    vendor_.copy({input, n, at.matrix, m, m, n, CUBLAS_OP_T}, kernel_.dtype);
    const Solving solving(kernel_, vendor_, at);
    kernel_.check(downloaded<int>(stream, at.info, 1)[0]);
    if (kernel_.kind == Wanted::lu) {
      upload(stream, at.result, kernel_.row_columns(downloaded<std::int64_t>(stream, at.list, n)));
    } else if (kernel_.kind == Wanted::r || kernel_.kind == Wanted::q) {
      const auto rows = kernel_.result_rows();
      vendor_.copy({at.matrix, m, at.result, rows, rows, kernel_.result_columns()}, kernel_.dtype);
    } else if (kernel_.kind != Wanted::cholesky) {
      std::vector<double> column;
      for (const double value : downloaded<double>(stream, at.list, n)) {
        column.push_back(value);
        if (is_complex(kernel_.dtype)) column.push_back(0);
      }
      upload(stream, at.result, column);
    }
  }

  template <class T>
  std::vector<T> downloaded(CUstream stream, const void* from, std::int64_t count) const {
    std::vector<T> values(count);
    vendor_.context().call("download", &Driver::cuMemcpyDtoHAsync, values.data(),
                           reinterpret_cast<CUdeviceptr>(from), count * sizeof(T), stream);
    vendor_.context().call("finish its work", &Driver::cuStreamSynchronize, stream);
    return values;
  }

  void upload(CUstream stream, std::byte* to, const std::vector<double>& values) const {
    vendor_.context().call("upload", &Driver::cuMemcpyHtoDAsync, reinterpret_cast<CUdeviceptr>(to),
                           values.data(), values.size() * sizeof(double), stream);
    vendor_.context().call("finish its work", &Driver::cuStreamSynchronize, stream);
  }

  fn::FactorKernel kernel_;
  std::int64_t item_ = width(kernel_.dtype);
  Vendor& vendor_;
};

}  // namespace

std::int64_t workspace_bytes(const fn::FactorKernel& kernel) {
  return kernel.copy_bytes() + kernel.rows * kernel.columns * width(kernel.dtype);
}

std::int64_t workspace_bytes(const fn::FactorKernel& kernel, Vendor& vendor) {
  return kernel.copy_bytes() + list_bytes(kernel) + 2 * graph::buffer_alignment +
         Solving(kernel, vendor, {}).work_bytes();
}

std::unique_ptr<Executable> prepare(const fn::FactorKernel& kernel, Modules& modules) {
  return std::make_unique<Factorer>(kernel, modules.vendor());
}

}  // namespace headrace::cuda
