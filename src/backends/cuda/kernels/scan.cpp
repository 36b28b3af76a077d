#include "backends/cuda/kernels/thrust_scan.hpp"
#include "backends/cuda/kernels/windowed.hpp"
#include "core/errors.hpp"

namespace headrace::cuda {
namespace {

/// Below this, a thread for each line is as fast.
constexpr std::int64_t shortest_thrust_line = 8;

/// Of integers along the last axis, where threads that each run along a long line read far apart.
class ThrustScan final : public Executable {
 public:
  ThrustScan(const fn::ScanKernel& kernel, Modules& modules)
      : kernel_(kernel), context_(modules.context()), usual_(gpu::prepare(kernel, modules)) {}

  std::string describe(const Shape& tile) const override {
    return tile.back() >= shortest_thrust_line ? "Thrust's scan by key" : usual_->describe(tile);
  }

  void launch(exec::Stream& stream, const graph::Launch& launch) const override {
    auto starts = launch;
    starts.extent.back() = 1;
    starts = collapse(std::move(starts));
    const bool are_evenly_spaced = starts.extent.size() == 1 &&
                                   launch.arguments[0].strides.back() == 1 &&
                                   launch.arguments[1].strides.back() == 1;
    if (launch.extent.back() < shortest_thrust_line || !are_evenly_spaced)
      return usual_->launch(stream, launch);
    const auto first = [&](std::size_t i) {
      return reinterpret_cast<std::uint64_t*>(launch.arguments[i].data) + launch.arguments[i].first;
    };
    const auto pitch = [&](std::size_t i) { return starts.arguments[i].strides[0]; };
    // The state lies at index 0 of the axis.
    auto* carry = first(2) - launch.start.back() * launch.arguments[2].strides.back();
    const ScanLines lines{kernel_.scan.kind == fn::Scan::Kind::product,
                          launch.start.back() == 0,
                          starts.extent[0],
                          launch.extent.back(),
                          first(0),
                          first(1),
                          carry,
                          pitch(0),
                          pitch(1),
                          pitch(2),
                          launch.workspace,
                          static_cast<std::size_t>(workspace_bytes(kernel_))};
    std::string failure = "it has no context";
    context_.within([&] {
      try {
        scan_lines(lines, handle_of(stream));
        failure.clear();
      } catch (const std::runtime_error& error) {
        failure = error.what();
      }
      return CUDA_SUCCESS;
    });
    if (!failure.empty()) fail<ResourceError>("CUDA cannot scan: {}", failure);
  }

 private:
  fn::ScanKernel kernel_;
  const Context& context_;
  std::unique_ptr<Executable> usual_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::ScanKernel& kernel, Modules& modules) {
  if (kernel.dtype == DType::uint64 && kernel.scan.axis + 1 == kernel.shape.size())
    return std::make_unique<ThrustScan>(kernel, modules);
  return gpu::prepare(kernel, modules);
}

}  // namespace headrace::cuda
