// An engine's devices, and the choice between them.
//
// `auto` compares two estimates, which follow from the plan and the machine's rates alone. So a
// program takes the same device, and gives the same bits, whatever ran before it.
#pragma once

#include <chrono>
#include <headrace/engine.hpp>

#include "engine/holdings.hpp"
#include "engine/settings.hpp"
#include "exec/pipeline/prefetch.hpp"
#include "plan/cost/estimate.hpp"
#include "plan/lower/lower.hpp"

namespace headrace {

/// A plan, and where it runs.
struct Placement {
  exec::Pools* pools = nullptr;
  plan::Machine machine{};
  plan::Plan plan{};
  std::unique_ptr<exec::Prefetch> prefetch{};
  std::string reason{};                ///< Why this device.
  std::vector<std::uint64_t> seeds{};  ///< See `Report`.

  std::int64_t peak_host_bytes() const;
};

/// See `graph::with_seeds`.
std::vector<plan::Output> with_seeds(std::vector<plan::Output> outputs, const Shape& seeds);

class Devices {
 public:
  /// The options are completed, and outlive this.
  Devices(const EngineOptions& options, std::vector<const exec::Backend*> backends);

  /// The machine without its GPU. A default budget is half of what is free.
  const plan::Machine& host();

  struct Request {
    std::vector<plan::Output> outputs;
    bool runs = true;  ///< If not, nothing is read or reserved.
    exec::Trace* trace = nullptr;
    std::stop_token stop{};
    int ranks = 1;
    bool counts_steps = false;  ///< Whether checkpoints or other ranks go by their numbers.
    bool uses_network = false;  ///< If so, the plan leaves some of the host's budget, if it can.
  };

  /// With its buffers reserved, and nothing left in those of the other device.
  Placement place(const Request& request);
  /// The same, on the machine that `numbers_of` gave these for, and with any choices that are
  /// given. Throws ResourceError if the options, or what is free, do not allow the plan.
  Placement place_as(const Request& request, const Shape& numbers,
                     const std::optional<plan::Choices>& choices = {});
  /// How much of the host's budget is left for a network's requests.
  std::int64_t room_for_requests(const Placement& placement) const;
  /// An array for the next run to fill, in the open GPU's memory or else the host's. Null unless it
  /// leaves runs a good part of that budget.
  std::shared_ptr<HeldArray> hold(DType dtype, const Shape& shape);
  plan::Budget held() const { return holdings_.bytes(); }
  /// See `fn::Evaluator::make_room`.
  std::int64_t make_room(std::int64_t bytes);
  /// Of both devices, for `explain`.
  std::string estimates_text(const Request& request, const plan::Plan& placed) const;

 private:
  struct Opened {
    /// `host` is null for the host itself.
    Opened(std::unique_ptr<exec::Device> opened, exec::Device* host)
        : device(std::move(opened)),
          pools(host != nullptr ? std::vector{host, device.get()} : std::vector{device.get()}) {}

    std::shared_ptr<exec::Device> device;
    exec::Pools pools;
    plan::DevicePtr model = model_of(*device);
  };

  /// Where no other device can address its memory, it gets an ordinal of its own.
  static plan::DevicePtr model_of(const exec::Device& device);
  Placement choose(const Request& request);
  /// On the first GPU that can be used, if that promises to take clearly less time. If not, it sets
  /// the reason.
  std::optional<Placement> on_faster_gpu(const Request& request, double seconds,
                                         std::string& reason);
  /// The same for the GPU of `seat_`.
  std::optional<Placement> if_faster(const Request& request, double to_beat);
  /// Without effect once a GPU is open.
  void take_seat(const exec::Backend& backend);
  exec::DeviceSettings gpu_settings() const;
  plan::Rates rates() const;
  Placement on_cpu(const Request& request);
  Placement on_gpu(const Request& request, const std::optional<plan::Plan>& sketch);
  /// A draft for the GPU, made without it. Nothing if the budgets are too small.
  std::optional<plan::Plan> sketch_for(const Request& request) const;
  std::unique_ptr<exec::Prefetch> open_gpu(const Request& request,
                                           const std::optional<plan::Plan>& sketch);
  plan::Machine with_gpu(plan::DevicePtr gpu, std::int64_t default_budget) const;
  plan::Machine with_likely_gpu() const;
  plan::Machine with_open_gpu() const;
  static plan::Plan plan_on(plan::Machine& machine, const Request& request,
                            const std::optional<plan::Choices>& choices = {});
  void reserve(Placement& placement, const Request& request);

  double seconds_of(const plan::Plan& plan) const;

  const EngineOptions& options_;
  std::vector<const exec::Backend*> backends_;
  GpuSeat seat_;
  int cores_ = cores_of(options_);
  std::optional<plan::Rates> measured_;
  Opened cpu_;
  std::optional<Opened> gpu_;
  Holdings holdings_;
  plan::Budget held_then_;  ///< When `host_` was made.
  plan::Machine host_;
  std::chrono::steady_clock::time_point host_expiry_;
};

}  // namespace headrace
