// An engine's devices, and the choice between them.
//
// `auto` compares estimates, which follow from the plan and the machine's rates alone. So a
// program takes the same device, and gives the same bits, whatever ran before it.
#pragma once

#include <chrono>
#include <headrace/engine.hpp>

#include "engine/gpus.hpp"
#include "engine/holdings.hpp"
#include "exec/pipeline/prefetch.hpp"
#include "plan/tile/head_start.hpp"

namespace headrace {

/// A plan, and where it runs.
struct Placement {
  std::vector<exec::Pools*> pools{};  ///< For each GPU, or for the cores.
  plan::Machine machine{};            ///< As each of those has it.
  plan::Plan plan{};
  std::unique_ptr<exec::Prefetch> prefetch{};
  std::string reason{};                ///< Why this device.
  std::vector<std::uint64_t> seeds{};  ///< See `Report`.
  /// With this, the plan is a sketch, and has no pools, until `Devices::join`.
  std::optional<plan::HeadStart> head_start{};

  /// As `--device` takes it.
  std::string device() const;
  plan::Budget budget() const {
    return {machine.budget.host * machine.gpus, machine.budget.device};
  }
  /// What the plans need.
  plan::Budget peak() const;
  /// What is taken, with buffers that earlier runs have left.
  plan::Budget held() const;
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
    /// Whether a later run computes its values again, which must then have the same last bits.
    bool looks_ahead = false;
  };

  /// With its buffers reserved, and nothing left in those of the other device.
  Placement place(const Request& request);
  /// The same, on the machine that `numbers_of` gave these for, and with any choices that are
  /// given. Throws ResourceError if the options, or what is free, do not allow the plan.
  Placement place_as(const Request& request, const Shape& numbers,
                     const std::optional<plan::Choices>& choices = {});
  /// For a head start, on which the cores are at work: opens the GPU, and makes its plan. If that
  /// fails, and the GPU was not asked for, the cores are to do the rest when they are done.
  void join(Placement& placement, const Request& request);
  exec::Pools& cores() { return cpu_.pools; }
  /// How much of the host's budget is left for a network's requests.
  std::int64_t room_for_requests(const Placement& placement) const;
  /// An array for the next run to fill, in the open GPU's memory or else the host's. Null unless it
  /// leaves runs a good part of that budget.
  std::shared_ptr<HeldArray> hold(DType dtype, const Shape& shape);
  plan::Budget held() const { return holdings_.bytes(); }
  /// See `fn::Evaluator::make_room`.
  std::int64_t make_room(std::int64_t bytes);
  /// Of both devices, for `explain`.
  std::string estimates_text(const Request& request, const Placement& placed) const;

 private:
  /// What a run might take besides the cores alone.
  struct Candidate {
    int gpus = 1;
    std::optional<plan::Plan> sketch{};
    std::optional<plan::HeadStart> head_start{};
  };

  // In choice.cpp.
  Placement choose(const Request& request);
  Placement as_named(const Request& request, bool cores_may_help);
  /// On the first kind of GPU that can be used, if that promises to take clearly less time. If not,
  /// it sets the reason. `alone` is the plan for the cores, or null.
  std::optional<Placement> on_faster_gpu(const Request& request, double seconds,
                                         const plan::Plan* alone, std::string& reason);
  /// The same for the kind that `gpus_` has.
  std::optional<Placement> if_faster(const Request& request, double to_beat,
                                     const plan::Plan* alone);
  /// As many GPUs as pay, if that is more than one.
  std::optional<Candidate> with_more_gpus(const Request& request, double seconds) const;
  /// Nothing if the budget is too small for both. It makes `alone` if that is null.
  std::optional<Candidate> with_head_start(const Request& request, const plan::Plan* alone,
                                           plan::Plan sketch) const;
  plan::Rates rates() const;
  double seconds_of(const plan::Plan& plan) const;
  double seconds_of(const plan::Plan& plan, const std::optional<plan::HeadStart>& head_start) const;

  Placement on_cpu(const Request& request);
  Placement on_gpu(const Request& request, const Candidate& candidate);
  /// A draft for GPUs, made without them. Nothing if the budgets are too small.
  std::optional<plan::Plan> sketch_for(const Request& request, int gpus = 1) const;
  /// Those that are not open yet.
  std::unique_ptr<exec::Prefetch> open_gpus(const Request& request, const Candidate& candidate);
  plan::Machine with_gpus(plan::DevicePtr model, int count, std::int64_t default_budget) const;
  plan::Machine with_likely_gpus(int count = 1) const;
  plan::Machine with_open_gpus(int count = 1) const;
  void reserve(Placement& placement, const Request& request);

  static void suit(plan::Machine& machine, const Request& request);
  static plan::Plan draft_on(plan::Machine machine, const Request& request);
  static plan::Plan plan_on(plan::Machine& machine, const Request& request,
                            const std::optional<plan::Choices>& choices = {});
  static void compile(const plan::Plan& plan, exec::Pools& pools, const std::stop_token& stop);
  static std::int64_t spare_host_bytes(const plan::Plan& plan, const plan::Machine& machine);

  const EngineOptions& options_;
  std::vector<const exec::Backend*> backends_;
  int cores_ = cores_of(options_);
  std::optional<plan::Rates> measured_;
  OpenDevice cpu_;
  Gpus gpus_;
  Holdings holdings_;
  plan::Budget held_then_;  ///< When `host_` was made.
  plan::Machine host_;
  std::chrono::steady_clock::time_point host_expiry_;
};

}  // namespace headrace
