#include "cpu/device.hpp"

#include <chrono>
#include <cstring>

#include "cpu/custom.hpp"
#include "cpu/factor.hpp"
#include "cpu/fourier.hpp"
#include "cpu/fused.hpp"
#include "cpu/product.hpp"
#include "cpu/scan.hpp"
#include "cpu/sort.hpp"
#include "cpu/stencil.hpp"
#include "cpu/triangular.hpp"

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
  void launch(const exec::Executable& kernel, const exec::Launch& launch) override {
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

  std::string name() const override { return "cpu"; }
  bool staged() const override { return false; }
  std::int64_t free_bytes() const override { return 0; }
  exec::Buffer allocate(std::int64_t bytes) override { return exec::allocate_pages(bytes); }
  exec::Buffer allocate_host(std::int64_t bytes) override { return exec::allocate_pages(bytes); }
  std::unique_ptr<exec::Stream> make_stream(exec::Urgency /*urgency*/) override {
    return std::make_unique<Stream>();
  }
  std::unique_ptr<exec::Event> make_event(exec::Timing /*timing*/) override {
    return std::make_unique<Event>();
  }
  std::int64_t workspace_bytes(const plan::Kernel& kernel) const override {
    return build(kernel)->workspace_bytes();
  }
  std::unique_ptr<exec::Executable> prepare(const plan::Kernel& kernel) override {
    auto executable = build(kernel);
    executable->link(cache_);
    return executable;
  }

 private:
  std::unique_ptr<Executable> build(const plan::Kernel& kernel) const {
    return std::visit([&](const auto& kind) { return cpu::prepare(kind, target_); }, kernel);
  }

  const Target& target_;
  std::filesystem::path cache_;
};

}  // namespace

std::unique_ptr<exec::Device> make_device(const Target& target, std::filesystem::path cache) {
  return std::make_unique<Device>(target, std::move(cache));
}

}  // namespace headrace::cpu
