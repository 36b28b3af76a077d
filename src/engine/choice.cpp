// The part of `Devices` that chooses: what the options name, or what the estimates favour.
#include <fmt/ranges.h>

#include "engine/placement.hpp"
#include "plan/planner.hpp"

namespace headrace {
namespace {

/// The estimates are rough, so a GPU must promise to take no more than this share of the time.
constexpr double gpu_margin = 0.95;
/// The same for each further GPU, which others might have used.
constexpr double further_gpu_margin = 0.9;
/// And for the help of the cores, which costs little if it fails.
constexpr double head_start_margin = 0.99;

/// What settles `auto` without an estimate.
struct Constraints {
  Constraints(const std::vector<plan::Output>& outputs, const exec::Backend& gpus) {
    for (const auto& output : outputs)
      gpu_memory = gpu_memory || output.layout.gpu.value_or(1) <= 0;
    for (const auto& node : graph::in_dependency_order(roots_of(outputs))) {
      if (const auto* input = node->as<graph::Input>())
        gpu_memory = gpu_memory || input->source->layout().gpu.value_or(1) <= 0;
      if (const auto* kernel = kernel_of(*node);
          kernel != nullptr && kernel->user_code() != nullptr)
        add(*kernel->user_code(), gpus);
      const auto* apply = node->as<graph::Apply>();
      if (apply != nullptr && apply->function->compiled != nullptr)
        add(*apply->function->compiled, gpus);
    }
  }

  template <class Kernel>
  void add(const Kernel& kernel, const exec::Backend& gpus) {
    cpu_code = cpu_code || !gpus.has_code(kernel);
    gpu_code = gpu_code || !kernel.cpu;
  }

  bool gpu_memory = false;
  bool cpu_code = false;  ///< Whether some of a user's code is only for that device.
  bool gpu_code = false;
};

}  // namespace

plan::Rates Devices::rates() const {
  return measured_ ? *measured_ : gpus_.backend().usual_rates(gpus_.seat().ordinals[0]);
}

Placement Devices::choose(const Request& request) {
  gpus_.take_from(*backends_[0]);
  const Constraints constraints(request.outputs, *backends_[0]);
  const bool is_free = options_.device == "auto" && !constraints.cpu_code;
  const bool needs_gpu = constraints.gpu_code || constraints.gpu_memory;
  const bool cores_may_help =
      !needs_gpu && !request.counts_steps && !request.uses_network && !request.looks_ahead;
  if (named_gpu(options_.device) || (is_free && needs_gpu)) {
    auto placement = as_named(request, cores_may_help);
    placement.reason = !is_free               ? "as asked"
                       : constraints.gpu_code ? "which your code is for"
                                              : "whose memory it uses";
    return placement;
  }
  std::string reason = options_.device == "cpu" ? "as asked" : "which your code is for";
  // A loop takes long to plan, which is time lost if no plan for the cores could win.
  if (is_free && plan::has_loop(request.outputs)) {
    const auto least = plan::least_seconds(draft_on(host_, request), rates(), cores_);
    if (auto faster = on_faster_gpu(request, least, nullptr, reason)) return std::move(*faster);
  }
  auto placement = on_cpu(request);
  const auto* alone = cores_may_help && options_.runs_once ? &placement.plan : nullptr;
  if (auto faster = is_free ? on_faster_gpu(request, seconds_of(placement.plan), alone, reason)
                            : std::nullopt)
    return std::move(*faster);
  placement.reason = reason;
  reserve(placement, request);
  return placement;
}

Placement Devices::as_named(const Request& request, bool cores_may_help) {
  Candidate candidate{static_cast<int>(gpus_.seat().ordinals.size())};
  const bool has_cores = gpus_.seat().has_cores && cores_may_help;
  if (has_cores || gpus_.opened() < candidate.gpus)
    candidate.sketch = sketch_for(request, candidate.gpus);
  if (has_cores && candidate.sketch)
    candidate = with_head_start(request, nullptr, *candidate.sketch).value_or(candidate);
  return on_gpu(request, candidate);
}

std::optional<Placement> Devices::on_faster_gpu(const Request& request, double seconds,
                                                const plan::Plan* alone, std::string& reason) {
  const double to_beat = gpu_margin * seconds;
  reason = "which is done before a GPU would have started";
  if (to_beat <= plan::gpu_overhead_seconds(rates())) return std::nullopt;
  std::vector<std::string> obstacles;
  for (const auto* backend : gpus_.opened() > 0 ? std::vector{&gpus_.backend()} : backends_) {
    try {
      backend->require_gpu();
      gpus_.take_from(*backend);
      if (auto faster = if_faster(request, to_beat, alone)) return faster;
      obstacles = {"a GPU would gain little or nothing"};
      break;
    } catch (const ResourceError& error) {
      obstacles.emplace_back(error.what());
      if (gpus_.opened() > 0) break;
    }
  }
  reason = fmt::format("since {}", fmt::join(obstacles, ", and "));
  return std::nullopt;
}

std::optional<Placement> Devices::if_faster(const Request& request, double to_beat,
                                            const plan::Plan* alone) {
  auto sketch = sketch_for(request);
  if (sketch && seconds_of(*sketch) >= to_beat && plan::has_loop(request.outputs)) {
    auto machine = with_likely_gpus();
    sketch = plan_on(machine, request);
  }
  if (!sketch) return std::nullopt;
  Candidate best{1, sketch};
  double seconds = seconds_of(*sketch);
  if (auto both = alone != nullptr ? with_head_start(request, alone, *sketch) : std::nullopt) {
    const double together = seconds_of(both->sketch.value(), both->head_start);
    if (!both->head_start.value().is_too_long && together < head_start_margin * seconds)
      std::tie(best, seconds) = std::pair(*both, together);
  }
  const auto take = [&](const Candidate& candidate) -> std::optional<Placement> {
    const bool was_open = gpus_.opened() > 0;
    auto faster = on_gpu(request, candidate);
    faster.reason = "which should finish first";
    if (faster.head_start) return faster;
    // Opening it would have found out whether the plan's libraries are installed.
    if (was_open) compile(faster.plan, *faster.pools[0], request.stop);
    // Its memory may allow less than the sketch took for granted. But it has started by now.
    if (seconds_of(faster.plan) - plan::gpu_overhead_seconds(rates()) >= to_beat)
      return std::nullopt;
    return faster;
  };
  if (const auto several = with_more_gpus(request, std::min(seconds, to_beat))) {
    try {
      if (auto faster = take(*several)) return faster;
    } catch (const ResourceError&) {
      if (gpus_.opened() == 0) throw;  // Otherwise, one of the others is full, or taken.
    }
  }
  return seconds < to_beat ? take(best) : std::nullopt;
}

std::optional<Devices::Candidate> Devices::with_more_gpus(const Request& request,
                                                          double seconds) const {
  std::optional<Candidate> best;
  // The driver is asked only once a second one would pay, and a short run plans for none.
  for (int count = 2; count <= host_.threads && seconds > count * rates().gpu_startup_seconds;
       ++count) {
    if (count > 2 && count > gpus_.available()) break;
    auto sketch = options_.ranks == nullptr ? sketch_for(request, count) : std::nullopt;
    if (!sketch || seconds_of(*sketch) >= further_gpu_margin * seconds || count > gpus_.available())
      break;
    seconds = seconds_of(*sketch);
    best = {count, std::move(sketch)};
  }
  return best;
}

std::optional<Devices::Candidate> Devices::with_head_start(const Request& request,
                                                           const plan::Plan* alone,
                                                           plan::Plan sketch) const {
  auto cores = host_;
  suit(cores, request);
  try {
    auto head_start = plan::head_start_for(
        request.outputs, cores, alone != nullptr ? *alone : draft_on(cores, request), sketch);
    if (!head_start) return std::nullopt;
    auto machine = with_likely_gpus();
    machine.budget.host -= head_start->host_bytes();
    if (spare_host_bytes(sketch, machine) < 0) sketch = draft_on(machine, request);
    if (!plan::leave_room(sketch, *head_start)) return std::nullopt;
    return Candidate{1, std::move(sketch), std::move(head_start)};
  } catch (const ResourceError&) {
    return std::nullopt;
  }
}

double Devices::seconds_of(const plan::Plan& plan) const {
  return plan::estimated_seconds(plan, rates(), cores_);
}

double Devices::seconds_of(const plan::Plan& plan,
                           const std::optional<plan::HeadStart>& head_start) const {
  return head_start ? plan::estimated_seconds(plan, *head_start, rates(), cores_)
                    : seconds_of(plan);
}

std::string Devices::estimates_text(const Request& request, const Placement& placed) const {
  const bool has_gpu = placed.plan.device->has_own_memory;
  const double overhead = plan::overhead_seconds(placed.plan, cores_);
  std::string on_cpu = "does not fit";
  try {
    auto machine = host_;
    machine.stop = request.stop;
    const bool is_placed = !has_gpu && request.ranks == 1;
    on_cpu = fmt::format(
        "{:.3f} s",
        overhead + seconds_of(is_placed ? placed.plan : plan::make_plan(request.outputs, machine)));
  } catch (const ResourceError&) {
  }
  const auto sketch = has_gpu ? placed.plan : sketch_for(request);
  auto on_gpu = sketch
                    ? fmt::format("{:.3f} s with {:.3f} s to start", overhead + seconds_of(*sketch),
                                  plan::gpu_overhead_seconds(rates()))
                    : "does not fit";
  if (has_gpu && placed.head_start)
    on_gpu += fmt::format(", both {:.3f} s", overhead + seconds_of(placed.plan, placed.head_start));
  return fmt::format("CPU {}, GPU {}, from {}", on_cpu, on_gpu,
                     measured_ ? "measured rates" : "default rates (`headrace bench` measures)");
}

}  // namespace headrace
