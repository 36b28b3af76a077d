// VkFFT transforms two real lines as one complex line, so that a NaN or a huge value in one spoils
// the other. Here each is made a complex line of its own.
#include <fmt/format.h>

#include "backends/gpu/windowed.hpp"
#include "backends/opencl/kernels/libraries.hpp"
#include "backends/opencl/kernels/vkfft.hpp"
#include "backends/opencl/runtime/stream.hpp"

namespace headrace::opencl {
namespace {

/// No device asks more of where a part of a buffer starts.
constexpr std::int64_t most_alignment = 4 * KiB;

std::int64_t lines_bytes(const fn::FourierKernel& kernel) {
  return kernel.batch * kernel.length() * std::max(width(kernel.input), width(kernel.result));
}

std::int64_t spare_bytes(const fn::FourierKernel& kernel) {
  return kernel.batch * kernel.library_bytes();
}

class Transformer final : public gpu::Executable {
 public:
  Transformer(const fn::FourierKernel& kernel, Programs& programs)
      : kernel_(kernel),
        memory_(programs.memory()),
        mover_(kernel, true, programs),
        plan_(programs.context(),
              {kernel.length(), kernel.batch, kernel.is_single(),
               kernel.fourier.kind == fn::Fourier::Kind::forward ||
                   kernel.fourier.kind == fn::Fourier::Kind::from_real},
              spare_bytes(kernel)) {}

  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("VkFFT on {} lines at once", kernel_.batch);
  }

  void launch(exec::Stream& stream, const graph::Launch& launch) const override {
    const auto* start = memory_.aligned(launch.workspace);
    auto* lines = memory_.buffer_from(start);
    auto* spare = memory_.buffer_from(memory_.aligned(start + lines_bytes(kernel_)));
    mover_.run(stream, launch, kernel_.batch, start, start, [&] {
      const std::scoped_lock lock(mutex_);
      plan_.run(Stream::queue_of(stream), lines, spare);
    });
  }

 private:
  fn::FourierKernel kernel_;
  const Memory& memory_;
  gpu::LineMover mover_;
  FftPlan plan_;
  mutable std::mutex mutex_;
};

}  // namespace

std::int64_t workspace_bytes(const fn::FourierKernel& kernel) {
  return lines_bytes(kernel) + spare_bytes(kernel) + 2 * most_alignment;
}

std::unique_ptr<gpu::Executable> prepare(const fn::FourierKernel& kernel, Programs& programs) {
  return std::make_unique<Transformer>(kernel, programs);
}

}  // namespace headrace::opencl
