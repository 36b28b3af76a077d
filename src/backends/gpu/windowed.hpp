// The kernels that work on windows, as far as all GPUs run them alike.
#pragma once

#include <array>

#include "backends/gpu/compiler.hpp"
#include "codegen/window_sources.hpp"

namespace headrace::gpu {

/// An entry of a source that starts with window_kernel.inc.
class WindowEntry {
 public:
  struct Layout {
    std::array<std::int64_t, 3> item_bytes{};  ///< Of each operand.
    Shape input_shape{};                       ///< Needed only to look past its edges.
    int threads = 256;  ///< In a block, unless the user has asked for others.
  };
  struct Arguments {
    std::array<std::int64_t, 4> numbers{};
    std::array<const std::byte*, 2> workspace{};
    std::int64_t shared_bytes = 0;
  };

  WindowEntry(Compiler& compiler, const codegen::Source& source, const std::string& name,
              Layout layout);

  std::int64_t block_threads() const { return full_.threads; }
  /// Starts at least this many threads, if the device holds them.
  void start(exec::Stream& stream, const graph::Launch& launch, const Arguments& arguments,
             std::int64_t threads) const;

 private:
  Layout layout_;
  bool is_serial_;
  std::unique_ptr<Entry> entry_;
  Occupancy full_;
};

/// Takes the lines of a launch to the workspace and back, a batch at a time.
class LineMover {
 public:
  /// If widened, a real line and its spectrum are both whole and complex in the workspace.
  LineMover(const fn::FourierKernel& kernel, bool is_widened, Compiler& compiler);

  /// `transform` turns the lines at `inputs` into those at `results`. Fewer than `batch` of them
  /// may mean anything.
  void run(exec::Stream& stream, const graph::Launch& launch, std::int64_t batch,
           const std::byte* inputs, const std::byte* results,
           const std::function<void()>& transform) const;

 private:
  std::int64_t result_length_;
  std::array<std::int64_t, 2> packed_lengths_;
  WindowEntry gather_;
  WindowEntry scatter_;
};

/// The same for the runs of a sort.
class RunMover {
 public:
  /// The source has the entries of `codegen::source_of(kernel)`.
  RunMover(const fn::SortKernel& kernel, const codegen::Source& source, Compiler& compiler);

  /// `sort` is told how many runs lie at `keys`, and says where it has left them.
  void run(exec::Stream& stream, const graph::Launch& launch, std::int64_t batch,
           const std::byte* keys, const std::function<const std::byte*(std::int64_t)>& sort) const;

 private:
  std::int64_t run_length_;
  WindowEntry gather_;
  WindowEntry scatter_;
};

inline std::int64_t workspace_bytes(const fn::StencilKernel& /*kernel*/) { return 0; }
std::int64_t workspace_bytes(const fn::ScanKernel& kernel);
inline std::int64_t workspace_bytes(const fn::PortableKernel& kernel) {
  return kernel.most_blocks * kernel.block_bytes;
}

std::unique_ptr<Executable> prepare(const fn::StencilKernel& kernel, Compiler& compiler);
std::unique_ptr<Executable> prepare(const fn::ScanKernel& kernel, Compiler& compiler);
std::unique_ptr<Executable> prepare(const fn::PortableKernel& kernel, Compiler& compiler);

}  // namespace headrace::gpu
