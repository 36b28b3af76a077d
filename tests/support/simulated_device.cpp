#include "support/simulated_device.hpp"

#include <cstring>

#include "backends/cpu/executable.hpp"
#include "support/simulated_decoder.hpp"
#include "support/simulated_encoder.hpp"

namespace headrace::test {

class SimulatedDevice::Event final : public exec::Event {
 public:
  explicit Event(SimulatedDevice& device) : device_(device) {}

  /// Shared with the queue, which may outlast the event. It holds the step that reached the event.
  std::shared_ptr<std::int64_t> reached = std::make_shared<std::int64_t>(0);

  void wait() override {
    const auto lock = device_.enter();
    while (*reached < 0) device_.step();
    if (device_.kernel_failure_) std::rethrow_exception(std::exchange(device_.kernel_failure_, {}));
  }
  double seconds_since(const exec::Event& earlier) const override {
    return 1e-6 * static_cast<double>(*reached - *static_cast<const Event&>(earlier).reached);
  }

 private:
  SimulatedDevice& device_;
};

class SimulatedDevice::Stream final : public exec::Stream {
 public:
  explicit Stream(SimulatedDevice& device)
      : device_(device), queue_(device.queues_.emplace_back()) {}

  void upload(std::byte* device, const std::byte* host, std::int64_t bytes) override {
    copy(device, &plan::Budget::device, host, &plan::Budget::host, bytes);
  }
  void download(std::byte* host, const std::byte* device, std::int64_t bytes) override {
    copy(host, &plan::Budget::host, device, &plan::Budget::device, bytes);
  }

  void copy(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t rows,
            std::int64_t pitch) override {
    for (std::int64_t row = 0; row < rows; ++row)
      copy(to + row * pitch, &plan::Budget::device, from + row * pitch, &plan::Budget::device,
           bytes);
  }

  void launch(const exec::Executable& kernel, const graph::Launch& launch) override {
    const auto lock = device_.enter();
    add([&device = device_, &kernel, launch] {
      for (const auto& argument : launch.arguments) {
        if (argument.data != nullptr &&
            !device.is_allocated(argument.data, 1, &plan::Budget::device)) {
          ++device.violations_;
          return;
        }
      }
      try {
        static_cast<const cpu::Executable&>(kernel).run(launch);
      } catch (const Error&) {
        device.kernel_failure_ = std::current_exception();
      }
    });
  }

  void decode(const exec::Decoder& decoder, const exec::Batch& batch) override {
    const auto lock = device_.enter();
    add([&device = device_, &decoder, batch] {
      if (!device.is_allocated(batch.packets, 1, &plan::Budget::device)) {
        ++device.violations_;
        return;
      }
      device.packets_ += batch.count;
      static_cast<const SimulatedDecoder&>(decoder).decode(batch);
    });
  }

  void encode(const exec::Encoder& encoder, const exec::TileChunks& batch) override {
    const auto lock = device_.enter();
    add([&encoder, batch] { static_cast<const SimulatedEncoder&>(encoder).encode(batch); });
  }

  void record(exec::Event& event) override {
    const auto lock = device_.enter();
    const auto reached = static_cast<Event&>(event).reached = std::make_shared<std::int64_t>(-1);
    add([&device = device_, reached] { *reached = device.steps_; });
  }

  void drain() noexcept override {
    const std::scoped_lock lock(device_.mutex_);
    while (!queue_.empty()) device_.step();
  }

 private:
  void add(std::function<void()> work) {
    queue_.push_back(std::move(work));
    while (device_.dice_.one_in(4)) device_.step();
  }

  void copy(std::byte* to, Memory to_memory, const std::byte* from, Memory from_memory,
            std::int64_t bytes) {
    const auto lock = device_.enter();
    add([=, &device = device_] {
      if (device.is_allocated(to, bytes, to_memory) &&
          device.is_allocated(from, bytes, from_memory)) {
        std::memcpy(to, from, bytes);
      } else {
        ++device.violations_;
      }
    });
  }

  SimulatedDevice& device_;
  std::deque<std::function<void()>>& queue_;
};

std::unique_lock<std::mutex> SimulatedDevice::enter() {
  std::unique_lock lock(mutex_);
  if (++calls_ == failing_call_) throw ResourceError("injected failure");
  return lock;
}

exec::Buffer SimulatedDevice::tracked(std::int64_t bytes, Memory memory) {
  const auto lock = enter();
  auto pages = exec::allocate_pages(bytes);
  std::memset(pages.get(), 0xa5, bytes);
  blocks_[pages.get()] = {bytes, memory};
  ++allocations_;
  peak_.*memory = std::max(peak_.*memory, held_.*memory += bytes);
  auto release = [this, bytes, memory, free = pages.get_deleter()](std::byte* data) {
    const std::scoped_lock guard(mutex_);
    blocks_.erase(data);
    held_.*memory -= bytes;
    std::memset(data, 0xdd, bytes);
    while (step()) {  // Whatever still wanted this memory is now found out.
    }
    free(data);
  };
  return {pages.release(), std::move(release)};
}

bool SimulatedDevice::is_allocated(const std::byte* data, std::int64_t bytes, Memory memory) const {
  auto block = blocks_.upper_bound(data);
  if (block == blocks_.begin()) return false;
  --block;
  return block->second.second == memory && data + bytes <= block->first + block->second.first;
}

bool SimulatedDevice::step() {
  const auto first = dice_.between(0, 1000);
  for (std::size_t i = 0; i < queues_.size(); ++i) {
    auto& queue = queues_[(first + i) % queues_.size()];
    if (queue.empty()) continue;
    ++steps_;
    queue.front()();
    queue.pop_front();
    return true;
  }
  return false;
}

std::unique_ptr<exec::Stream> SimulatedDevice::make_stream(exec::Urgency /*urgency*/) {
  const auto lock = enter();
  return std::make_unique<Stream>(*this);
}

std::unique_ptr<exec::Event> SimulatedDevice::make_event(exec::Timing /*timing*/) {
  const auto lock = enter();
  return std::make_unique<Event>(*this);
}

plan::DeviceModel SimulatedDevice::described() {
  static const auto host = cpu::make_device();
  const auto has_loops = [](const graph::Kernel& kernel) {
    const std::set<std::string> names{"custom",
                                      "factor",
                                      "fourier",
                                      "product",
                                      "scan",
                                      "sort",
                                      "stencil",
                                      "triangular",
                                      "anywhere",
                                      "running",
                                      "sliding_rank",
                                      "response",
                                      "correlate_by_transform"};
    return names.contains(kernel.name());
  };
  return {"simulated",
          true,
          plan::card_pace,
          0,
          host->model().workspace_bytes,
          has_loops,
          [](const plan::Decoding&) { return 0; },
          [](const plan::Encoding&) { return 0; }};
}

std::unique_ptr<exec::Executable> SimulatedDevice::prepare(const plan::Computation& computation) {
  const auto lock = enter();
  return cpu_->prepare(computation);
}

std::unique_ptr<exec::Decoder> SimulatedDevice::prepare_decoder(const plan::Decoding& decoding) {
  const auto lock = enter();
  return std::make_unique<SimulatedDecoder>(decoding);
}

std::unique_ptr<exec::Encoder> SimulatedDevice::prepare_encoder(const plan::Encoding& encoding) {
  const auto lock = enter();
  return std::make_unique<SimulatedEncoder>(encoding);
}

}  // namespace headrace::test
