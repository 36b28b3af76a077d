// An engine's devices, and the choice between them.
//
// `auto` compares two estimates, which follow from the plan and the machine's rates alone. So a
// program takes the same device, and gives the same bits, whatever ran before it.
#pragma once

#include <chrono>
#include <headrace/engine.hpp>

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

  static GpuAccess of_cuda(const EngineOptions& options);
};

/// A plan, and where it runs.
struct Placement {
  exec::Pools* pools = nullptr;
  plan::Machine machine{};
  plan::Plan plan{};
  std::unique_ptr<exec::HeadStart> head_start{};
  std::string reason{};     ///< Why this device.
  std::string estimates{};  ///< Of both, for `explain`.

  std::int64_t peak_host_bytes() const;
};

class Backends {
 public:
  /// The options are completed, and outlive this.
  Backends(const EngineOptions& options, GpuAccess access);

  /// The machine without its GPU. A default budget is half of what is free.
  const plan::Machine& host();

  /// With its buffers reserved, and nothing left in those of the other device.
  Placement to_run(const std::vector<plan::Output>& outputs, exec::Trace* trace,
                   const std::stop_token& stop);
  /// The same choice, but nothing is read or reserved.
  Placement to_explain(const std::vector<plan::Output>& outputs);

 private:
  struct Backend {
    explicit Backend(std::unique_ptr<exec::Device> opened)
        : device(std::move(opened)), pools(*device) {}

    std::unique_ptr<exec::Device> device;
    exec::Pools pools;
  };

  struct Request {
    const std::vector<plan::Output>& outputs;
    bool runs = false;
    exec::Trace* trace = nullptr;
    std::stop_token stop{};
  };

  Placement place(const Request& request);
  Placement on_cpu(const Request& request);
  Placement on_gpu(const Request& request, const std::optional<plan::Plan>& sketch);
  /// A plan for the GPU, made without it. Nothing if the budgets are too small.
  std::optional<plan::Plan> sketch_for(const Request& request) const;
  std::unique_ptr<exec::HeadStart> open_gpu(const Request& request,
                                            const std::optional<plan::Plan>& sketch);
  plan::Machine with_gpu(std::int64_t default_budget) const;
  void reserve(Placement& placement, const Request& request);

  double seconds_of(const plan::Plan& plan) const;
  std::string estimates_text(const Request& request, const plan::Plan& placed) const;

  const EngineOptions& options_;
  GpuAccess access_;
  std::optional<plan::Rates> measured_;
  Backend cpu_;
  std::optional<Backend> gpu_;
  plan::Machine host_;
  std::chrono::steady_clock::time_point host_expiry_;
};

}  // namespace headrace
