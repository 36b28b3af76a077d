#include "backends/opencl/device.hpp"

#include <fmt/format.h>

#include "backends/opencl/kernels/table.hpp"
#include "backends/opencl/runtime/stream.hpp"
#include "platform/host.hpp"

namespace headrace::opencl {
namespace {

/// A command costs OpenCL's drivers about twice what it costs CUDA's, so pieces are twice as long.
constexpr plan::Pace pace = [] {
  auto own = plan::card_pace;
  own.launch_ns *= 2;
  own.piece_bytes *= 2;
  return own;
}();

class Device final : public exec::Device {
 public:
  Device(const Properties& properties, const exec::DeviceSettings& settings)
      : cache_(settings.cache),
        context_(properties, cache_),
        memory_(context_),
        programs_(context_, memory_, settings.block_threads) {}

  plan::DeviceModel model() const override { return model_of(context_.properties, cache_); }

  /// OpenCL does not say what others have taken of a card's memory.
  std::int64_t free_bytes() const override {
    const auto& device = context_.properties;
    if (!device.shares_host_memory) return device.memory_bytes;
    // The host's own default budget is the other half.
    return std::min(device.memory_bytes,
                    static_cast<std::int64_t>(platform::free_host_bytes() / 2));
  }

  exec::Buffer allocate(std::int64_t bytes) override { return memory_.allocate(bytes); }
  exec::Buffer allocate_host(std::int64_t bytes) override { return memory_.allocate_host(bytes); }

  /// Queues have no priorities in OpenCL 1.2.
  std::unique_ptr<exec::Stream> make_stream(exec::Urgency /*urgency*/) override {
    return std::make_unique<Stream>(context_, memory_);
  }
  std::unique_ptr<exec::Event> make_event(exec::Timing timing) override {
    return std::make_unique<Event>(timing);
  }

  std::unique_ptr<exec::Executable> prepare(const plan::Computation& computation) override {
    return executable_of(computation, programs_);
  }

 private:
  std::filesystem::path cache_;
  Context context_;
  Memory memory_;
  Programs programs_;
};

}  // namespace

plan::DeviceModel model_of(const Properties& properties, const std::filesystem::path& cache) {
  return {
      .name = fmt::format("opencl:{}", properties.ordinal),
      .has_own_memory = true,
      .pace = pace,
      .ordinal = -1,
      .workspace_bytes = workspace_of,
      .implements = [=](const graph::Kernel& kernel) { return implements(properties, kernel); },
      .implements_fused =
          [=](const plan::FusedKernel& kernel) { return implements(properties, kernel, cache); },
      .lacks_arithmetic = !properties.has_doubles || !properties.has_exact_floats,
      .shares_host_memory = properties.shares_host_memory,
      .most_bytes = properties.allocation_bytes};
}

std::unique_ptr<exec::Device> make_device(const Properties& properties,
                                          const exec::DeviceSettings& settings) {
  return std::make_unique<Device>(properties, settings);
}

}  // namespace headrace::opencl
