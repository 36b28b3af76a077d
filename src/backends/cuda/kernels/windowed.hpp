// The kernels that work on windows. Their sources hold a filter's weights and shape, so that the
// compiler can unroll it; extents and addresses are arguments.
#pragma once

#include "backends/cuda/runtime/module.hpp"
#include "functions/custom/custom_kernel.hpp"
#include "functions/ndimage/stencil_kernel.hpp"
#include "functions/numpy/scan_kernel.hpp"
#include "functions/selection/sort_kernel.hpp"

namespace headrace::cuda {

/// The part of a source that comes before a kernel's own.
std::string window_prelude(std::size_t rank);
/// A double, exactly, as source text.
std::string exact_text(double value);

class Windowed : public Executable {
 protected:
  using Numbers = std::array<std::int64_t, 4>;

  /// `input_shape` is needed only by kernels that look past its edges.
  Windowed(Modules& modules, Shape input_shape);

  /// Starts at least this many threads, if the GPU holds them. See window_kernel.inc.
  void start(CUstream stream, CUfunction function, const graph::Launch& launch,
             const Numbers& numbers, std::int64_t threads) const;

  const Context& context_;
  std::int64_t block_threads_ = 256;
  std::int64_t shared_bytes_ = 0;
  std::array<std::int64_t, 3> item_bytes_{};

 private:
  Shape input_shape_;
};

/// How a stencil is computed follows from its window, and from the shared memory of a block.
struct StencilSource {
  StencilSource(const fn::StencilKernel& kernel, std::int64_t most_shared_bytes);

  std::string text;
  std::string method;
  Shape patch;  ///< Empty if it reads straight from the window.
  std::int64_t shared_bytes = 0;
};
std::string source_of(const fn::ScanKernel& kernel);
std::string source_of(const fn::SortKernel& kernel);

inline std::int64_t workspace_bytes(const fn::StencilKernel& /*kernel*/) { return 0; }
inline std::int64_t workspace_bytes(const fn::CustomKernel& kernel) { return kernel.room_bytes; }
std::int64_t workspace_bytes(const fn::ScanKernel& kernel);
std::int64_t workspace_bytes(const fn::SortKernel& kernel);

std::unique_ptr<Executable> prepare(const fn::StencilKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const fn::CustomKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const fn::ScanKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const fn::SortKernel& kernel, Modules& modules);

}  // namespace headrace::cuda
