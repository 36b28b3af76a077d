#pragma once

#include <deque>

#include "engine/settings.hpp"
#include "exec/pools.hpp"

namespace headrace {

/// A device, and what is kept for it from run to run.
struct OpenDevice {
  /// `host` is null for the host itself.
  OpenDevice(std::unique_ptr<exec::Device> opened, exec::Device* host);

  std::shared_ptr<exec::Device> device;
  exec::Pools pools;
  /// Where no other device can address its memory, this has an ordinal of its own.
  plan::DevicePtr model;
};

/// An engine's GPUs, which are all of one kind, and stay open once a run has needed them. A run
/// takes the first so many.
class Gpus {
 public:
  /// The options and the host outlive this.
  Gpus(const EngineOptions& options, const exec::Backend& backend, exec::Device& host)
      : options_(options), host_(host), seat_(seat_of(options, backend)) {}

  /// Without effect once one is open.
  void take_from(const exec::Backend& backend);
  const GpuSeat& seat() const { return seat_; }
  const exec::Backend& backend() const { return *seat_.backend; }
  /// How many a run may take. For "auto" this starts the driver.
  int available() const;
  /// What they are likely to say of themselves.
  plan::DevicePtr likely_model(int count) const;

  int opened() const { return static_cast<int>(open_.size()); }
  /// Opens them all at once, each in a thread, which then calls `prepare`. `meanwhile` is told how
  /// to find out whether they are done. Throws ResourceError.
  void open(int count, const std::function<void(exec::Pools&)>& prepare,
            const std::function<void(const std::function<bool()>&)>& meanwhile);

  // These are for GPUs that are open.
  OpenDevice& first() { return open_.front(); }
  std::vector<exec::Pools*> pools(int count);
  plan::DevicePtr model(int count) const;
  /// The least that any of them has free, or in its pools.
  std::int64_t room(int count) const;
  /// In all their pools on the host, and the most on one of them.
  plan::Budget held() const;
  /// Frees the buffers of all but the first so many.
  void release(int kept = 0);

 private:
  int ordinal(int number) const;
  exec::DeviceSettings settings(int number) const {
    return {ordinal(number), options_.block_threads, options_.cache};
  }

  const EngineOptions& options_;
  exec::Device& host_;
  GpuSeat seat_;
  std::deque<OpenDevice> open_;
};

}  // namespace headrace
