// A device with its own memory, but without a GPU. It runs the CPU's kernels, but as late as it
// may: work waits in its stream until an event is waited for, and streams then take turns in a
// seeded order. So a scheduler that relies on anything but streams and events reads or overwrites
// the wrong bytes.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "backends/cpu/device.hpp"
#include "support/common.hpp"

namespace headrace::test {

class SimulatedDevice final : public exec::Device {
 public:
  explicit SimulatedDevice(std::uint64_t seed) : dice_(seed) {}

  /// Makes the call with this number, from 1, throw ResourceError.
  void fail_call(std::int64_t number) { failing_call_ = number; }

  std::int64_t calls() const { return calls_; }
  std::int64_t allocations() const { return allocations_; }
  std::int64_t packets_decoded() const { return packets_; }
  plan::Budget held() const { return held_; }
  plan::Budget peak() const { return peak_; }
  /// Copies that touched memory which was not allocated as they need, or no longer.
  int violations() const { return violations_; }

  /// As a GPU would, it lacks the kernels that bring their own code for the CPU.
  static plan::DeviceModel described();
  plan::DeviceModel model() const override { return described(); }
  std::int64_t free_bytes() const override { return std::int64_t{1} << 30; }
  exec::Buffer allocate(std::int64_t bytes) override {
    return tracked(bytes, &plan::Budget::device);
  }
  exec::Buffer allocate_host(std::int64_t bytes) override {
    return tracked(bytes, &plan::Budget::host);
  }
  std::unique_ptr<exec::Stream> make_stream(exec::Urgency urgency) override;
  std::unique_ptr<exec::Event> make_event(exec::Timing timing) override;
  std::unique_ptr<exec::Executable> prepare(const plan::Computation& computation) override;
  std::unique_ptr<exec::Decoder> prepare_decoder(const plan::Decoding& decoding) override;
  std::unique_ptr<exec::Encoder> prepare_encoder(const plan::Encoding& encoding) override;

 private:
  class Stream;
  class Event;
  using Memory = std::int64_t plan::Budget::*;

  /// Counts a call, and takes the lock under which all of the simulation runs.
  std::unique_lock<std::mutex> enter();
  exec::Buffer tracked(std::int64_t bytes, Memory memory);
  bool is_allocated(const std::byte* data, std::int64_t bytes, Memory memory) const;
  /// Runs the oldest work of a random stream, if there is any.
  bool step();

  std::unique_ptr<exec::Device> cpu_ = cpu::make_device();
  std::mutex mutex_;
  Dice dice_;
  std::deque<std::deque<std::function<void()>>> queues_;
  std::map<const std::byte*, std::pair<std::int64_t, Memory>> blocks_;
  plan::Budget held_;
  plan::Budget peak_;
  std::int64_t calls_ = 0;
  std::int64_t failing_call_ = 0;
  std::int64_t allocations_ = 0;
  std::int64_t packets_ = 0;
  std::int64_t steps_ = 0;
  int violations_ = 0;
  std::exception_ptr kernel_failure_;  ///< The next wait throws it.
};

}  // namespace headrace::test
