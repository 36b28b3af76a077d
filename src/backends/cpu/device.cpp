#include "backends/cpu/device.hpp"

#include <chrono>
#include <cstring>

#include "backends/cpu/kernels/table.hpp"

namespace headrace::cpu {
namespace {

struct Event final : exec::Event {
  void wait() override {}
  double seconds_since(const exec::Event& earlier) const override {
    return std::chrono::duration<double>(time - static_cast<const Event&>(earlier).time).count();
  }

  std::chrono::steady_clock::time_point time;
};

/// Does everything at once, in the calling thread.
struct Stream final : exec::Stream {
  void upload(std::byte* device, const std::byte* host, std::int64_t bytes) override {
    std::memcpy(device, host, bytes);
  }
  void download(std::byte* host, const std::byte* device, std::int64_t bytes) override {
    std::memcpy(host, device, bytes);
  }
  void copy(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t rows,
            std::int64_t pitch) override {
    for (std::int64_t row = 0; row < rows; ++row)
      std::memcpy(to + row * pitch, from + row * pitch, bytes);
  }
  void launch(const exec::Executable& kernel, const graph::Launch& launch) override {
    static_cast<const Executable&>(kernel).run(launch);
  }
  void record(exec::Event& event) override {
    static_cast<Event&>(event).time = std::chrono::steady_clock::now();
  }
  void drain() noexcept override {}
};

class Device final : public exec::Device {
 public:
  Device(const Target& target, std::filesystem::path cache)
      : target_(target), cache_(std::move(cache)) {}

  plan::DeviceModel model() const override {
    return {.workspace_bytes = [&target = target_](const plan::Computation& computation) {
      return executable_of(computation, target)->workspace_bytes();
    }};
  }
  std::int64_t free_bytes() const override { return 0; }
  exec::Buffer allocate(std::int64_t bytes) override { return exec::allocate_pages(bytes); }
  exec::Buffer allocate_host(std::int64_t bytes) override { return exec::allocate_pages(bytes); }
  std::unique_ptr<exec::Stream> make_stream(exec::Urgency /*urgency*/) override {
    return std::make_unique<Stream>();
  }
  std::unique_ptr<exec::Event> make_event(exec::Timing /*timing*/) override {
    return std::make_unique<Event>();
  }
  std::unique_ptr<exec::Executable> prepare(const plan::Computation& computation) override {
    auto executable = executable_of(computation, target_);
    executable->link(cache_);
    return executable;
  }

 private:
  const Target& target_;
  std::filesystem::path cache_;
};

}  // namespace

std::unique_ptr<exec::Device> make_device(const Target& target, std::filesystem::path cache) {
  return std::make_unique<Device>(target, std::move(cache));
}

}  // namespace headrace::cpu
