// An engine's devices, and the choice between them.
//
// `auto` compares two estimates, which follow from the plan and the machine's rates alone. So a
// program takes the same device, and gives the same bits, whatever ran before it.
#pragma once

#include <chrono>
#include <headrace/engine.hpp>

#include "api/settings.hpp"
#include "exec/head_start.hpp"
#include "plan/estimate.hpp"
#include "plan/lower.hpp"

namespace headrace {

/// A GPU that is not open yet. These throw ResourceError, and only `open` takes long.
struct GpuAccess {
  std::function<void()> require_driver;
  decltype(plan::Machine::workspace_bytes) workspace_bytes;
  decltype(plan::Machine::decoder_bytes) decoder_bytes;
  std::function<std::unique_ptr<exec::Device>()> open;
  GpuSeat seat{};

  static GpuAccess of_cuda(const EngineOptions& options);
};

/// A plan, and where it runs.
struct Placement {
  exec::Pools* pools = nullptr;
  plan::Machine machine{};
  plan::Plan plan{};
  std::unique_ptr<exec::HeadStart> head_start{};
  std::string reason{};                ///< Why this device.
  std::vector<std::uint64_t> seeds{};  ///< See `Report`.

  std::int64_t peak_host_bytes() const;
};

/// See `expr::with_seeds`.
std::vector<plan::Output> with_seeds(std::vector<plan::Output> outputs, const Shape& seeds);

class Backends {
 public:
  /// The options are completed, and outlive this.
  Backends(const EngineOptions& options, GpuAccess access);

  /// The machine without its GPU. A default budget is half of what is free.
  const plan::Machine& host();

  struct Request {
    std::vector<plan::Output> outputs;
    bool runs = true;  ///< If not, nothing is read or reserved.
    exec::Trace* trace = nullptr;
    std::stop_token stop{};
    int ranks = 1;
    bool counts_steps = false;  ///< Whether checkpoints or other ranks go by their numbers.
  };

  /// With its buffers reserved, and nothing left in those of the other device.
  Placement place(const Request& request);
  /// The same, on the machine that `numbers_of` gave these for. Throws ResourceError if the
  /// options, or what is free, do not allow the plan.
  Placement place_as(const Request& request, const Shape& numbers);
  /// Of both devices, for `explain`.
  std::string estimates_text(const Request& request, const plan::Plan& placed) const;

 private:
  struct Backend {
    explicit Backend(std::unique_ptr<exec::Device> opened)
        : device(std::move(opened)), pools(*device) {}

    std::unique_ptr<exec::Device> device;
    exec::Pools pools;
  };

  Placement on_cpu(const Request& request);
  Placement on_gpu(const Request& request, const std::optional<plan::Plan>& sketch);
  /// A plan for the GPU, made without it. Nothing if the budgets are too small.
  std::optional<plan::Plan> sketch_for(const Request& request) const;
  std::unique_ptr<exec::HeadStart> open_gpu(const Request& request,
                                            const std::optional<plan::Plan>& sketch);
  plan::Machine with_gpu(std::int64_t default_budget) const;
  plan::Machine with_open_gpu() const;
  static plan::Plan plan_on(plan::Machine& machine, const Request& request);
  void reserve(Placement& placement, const Request& request);

  double seconds_of(const plan::Plan& plan) const;

  const EngineOptions& options_;
  GpuAccess access_;
  int cores_ = cores_of(options_);
  std::optional<plan::Rates> measured_;
  Backend cpu_;
  std::optional<Backend> gpu_;
  plan::Machine host_;
  std::chrono::steady_clock::time_point host_expiry_;
};

}  // namespace headrace
