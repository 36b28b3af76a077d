#include "engine/placement.hpp"

#include <fmt/ranges.h>

#include "backends/registry.hpp"
#include "core/errors.hpp"
#include "engine/rates_file.hpp"
#include "exec/pipeline/cold.hpp"
#include "exec/prepared.hpp"
#include "graph/identity.hpp"
#include "io/chunked/mapping.hpp"
#include "plan/planner.hpp"
#include "plan/tile/longer_reads.hpp"
#include "platform/host.hpp"

namespace headrace {
namespace {

/// The planner's sums cannot overflow below this.
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 42;
/// What a sketch takes the GPU's budget to be.
constexpr std::int64_t likely_device_bytes = 16384 * MiB;
constexpr std::int64_t most_prefetch_bytes = 1024 * MiB;
/// Enough to keep 25 Gbit/s busy through 50 ms of latency.
constexpr std::int64_t most_network_bytes = 256 * MiB;
/// The estimates are rough, so a GPU must promise to take no more than this share of the time.
constexpr double gpu_margin = 0.95;
/// The same for each further GPU, which others might have used.
constexpr double further_gpu_margin = 0.9;
/// And for the help of the cores, which costs little if it fails.
constexpr double head_start_margin = 0.99;

std::int64_t bounded(std::uint64_t bytes) {
  return static_cast<std::int64_t>(std::min(bytes, most_bytes));
}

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

std::int64_t spare_host_bytes(const plan::Plan& plan, const plan::Machine& machine) {
  return machine.budget.host * machine.gpus - plan.peak().host;
}

void suit(plan::Machine& machine, const Devices::Request& request) {
  machine.ranks = request.ranks * machine.gpus;
  machine.stop = request.stop;
}

plan::Plan draft_on(plan::Machine machine, const Devices::Request& request) {
  const exec::Span span(request.trace, "plan");
  suit(machine, request);
  return plan::make_draft(request.outputs, machine);
}

plan::Plan plan_on(plan::Machine& machine, const Devices::Request& request,
                   const std::optional<plan::Choices>& choices = {}) {
  const exec::Span span(request.trace, "plan");
  suit(machine, request);
  return choices ? plan::make_plan_again(request.outputs, machine, *choices)
                 : plan::make_plan(request.outputs, machine);
}

std::vector<std::uint64_t> seeds_of(const Devices::Request& request) {
  std::vector<std::uint64_t> seeds;
  for (const auto& seed : graph::drawn_seeds(roots_of(request.outputs)))
    seeds.push_back(static_cast<std::uint64_t>(std::get<ops::Integer>(seed.value)));
  return seeds;
}

void compile(const plan::Plan& plan, exec::Pools& pools, const std::stop_token& stop) {
  exec::prepare(plan, pools, [&] {
    if (stop.stop_requested()) throw Cancelled();
  });
}

}  // namespace

std::vector<plan::Output> with_seeds(std::vector<plan::Output> outputs, const Shape& seeds) {
  const auto roots = graph::with_seeds(roots_of(outputs), seeds);
  for (std::size_t i = 0; i < roots.size(); ++i) outputs[i].node = roots[i];
  return outputs;
}

std::string Placement::device() const {
  return plan.device->name + (head_start && plan.device->has_own_memory ? ",cpu" : "");
}

plan::Budget Placement::peak() const {
  const bool has_both = head_start && plan.device->has_own_memory;
  return plan.peak() + plan::Budget{has_both ? head_start->host_bytes() : 0};
}

plan::Budget Placement::held() const {
  auto all = peak() - plan::Budget{plan.buffers.host * plan.gpus, plan.buffers.device};
  all.host += prefetch ? prefetch->bytes() : 0;
  std::int64_t on_one = 0;
  for (const auto* each : pools) {
    all.host += each->held().host;
    on_one = std::max(on_one, each->held().device);
  }
  return {all.host, all.device + on_one};
}

Devices::Devices(const EngineOptions& options, std::vector<const exec::Backend*> backends)
    : options_(options),
      backends_(std::move(backends)),
      measured_(load_rates(options.cache)),
      cpu_(backends::open_host(options.cache), nullptr),
      gpus_(options, *backends_.at(0), *cpu_.device) {}

const plan::Machine& Devices::host() {
  // Asking the system what is free takes longer than a small run does.
  const auto now = std::chrono::steady_clock::now();
  const auto lasting = holdings_.bytes();
  if (now < host_expiry_ && lasting.host == held_then_.host && lasting.device == held_then_.device)
    return host_;
  held_then_ = lasting;
  host_expiry_ = now + std::chrono::milliseconds(100);
  const auto held = cpu_.pools.held().host + gpus_.held().host + lasting.host;
  host_ = {.devices = {cpu_.model},
           .budget = {bounded(options_.host_memory_bytes), bounded(options_.device_memory_bytes)},
           .threads = options_.threads > 0 ? options_.threads : cores_,
           .streams = options_.streams,
           .tile_bytes = bounded(options_.tile_bytes)};
  if (host_.budget.host == 0)
    host_.budget.host = bounded((platform::free_host_bytes(host_of(options_)) + held) / 2);
  host_.budget = {ceil_div(host_.budget.host, options_.engines) - lasting.host,
                  ceil_div(host_.budget.device, options_.engines)};
  // One thread is several times slower through a mapping, and each needs room for its pages.
  host_.maps_outputs = std::min(host_.threads, cores_) >= 8 &&
                       host_.budget.host >= 8 * io::huge_page_bytes * host_.threads;
  return host_;
}

plan::Machine Devices::with_gpus(plan::DevicePtr model, int count,
                                 std::int64_t default_budget) const {
  auto machine = host_;
  if (machine.budget.device == 0) machine.budget.device = default_budget;
  machine.budget = {machine.budget.host / count,
                    std::min(machine.budget.device - held_then_.device, model->most_bytes)};
  machine.threads = std::max(1, machine.threads / count);
  machine.gpus = count;
  machine.devices.push_back(std::move(model));
  machine.trust_input = options_.trust_input;
  return machine;
}

plan::Machine Devices::with_likely_gpus(int count) const {
  return with_gpus(gpus_.likely_model(count), count, likely_device_bytes);
}

plan::Machine Devices::with_open_gpus(int count) const {
  const auto room = gpus_.room(count) + held_then_.device;
  return with_gpus(gpus_.model(count), count, room / 2 / options_.engines);
}

std::shared_ptr<HeldArray> Devices::hold(DType dtype, const Shape& shape) {
  const auto bytes = byte_count(shape, dtype);
  const auto host_left = host().budget.host;
  const auto fits = [&](std::int64_t plan::Budget::*memory, std::int64_t left) {
    if (held_then_.*memory + bytes > (held_then_.*memory + left) / 3 * 2) return false;
    if (cpu_.pools.held().*memory + bytes > left) cpu_.pools.release();
    if (gpus_.held().*memory + bytes > left) gpus_.release();
    return true;
  };
  if (gpus_.opened() == 1 && fits(&plan::Budget::device, with_open_gpus().budget.device))
    return holdings_.on(gpus_.first().device, gpus_.first().model->ordinal, dtype, shape);
  return fits(&plan::Budget::host, host_left) ? holdings_.on_host(dtype, shape) : nullptr;
}

std::int64_t Devices::make_room(std::int64_t bytes) {
  const auto left = host().budget.host;
  bytes = std::min(bytes, left / 4 * 3);
  if (cpu_.pools.held().host + bytes > left) cpu_.pools.release();
  if (gpus_.held().host + bytes > left) gpus_.release();
  return bytes;
}

Placement Devices::place_as(const Request& request, const Shape& numbers,
                            const std::optional<plan::Choices>& choices) {
  const bool for_gpu = is_for_gpu(numbers);
  const auto wanted = backend_in(numbers);
  for (const auto* backend : backends_) {
    if (backend->name() == wanted) gpus_.take_from(*backend);
  }
  if (for_gpu ? options_.device == "cpu" || gpus_.backend().name() != wanted
              : named_gpu(options_.device).has_value())
    fail<ResourceError>("it is planned for {}, not {}", for_gpu ? wanted : "the CPU",
                        options_.device == "auto" ? gpus_.backend().name() : options_.device);
  plan::Machine recorded;
  adopt_numbers(recorded, numbers);
  const int count = recorded.gpus;
  if (count > 1 && count > gpus_.available())
    fail<ResourceError>("it is planned for {} GPUs, not {}", count, gpus_.available());
  if (for_gpu && request.runs) cpu_.pools.release();
  if (for_gpu) open_gpus(request, {count});
  Placement placement{for_gpu ? gpus_.pools(count) : std::vector{&cpu_.pools},
                      for_gpu ? with_open_gpus(count) : host_};
  // A default budget is only half of what there is.
  const auto own = placement.budget();
  const plan::Budget allowed{own.host * (options_.host_memory_bytes == 0 ? 2 : 1),
                             own.device * (options_.device_memory_bytes == 0 ? 2 : 1)};
  adopt_numbers(placement.machine, numbers);
  const auto planned = placement.machine.budget;
  placement.plan = plan_on(placement.machine, request, choices);
  if (const auto need = placement.plan.peak(); !allowed.covers(need)) {
    const bool on_host = need.host > allowed.host;
    fail<ResourceError>("its plan takes {} of {} memory, and may have {}",
                        format_bytes(on_host ? need.host : need.device),
                        on_host ? "host" : "device",
                        format_bytes(on_host ? allowed.host : allowed.device));
  }
  placement.machine.budget = {std::min(planned.host, allowed.host / count),
                              std::min(planned.device, allowed.device)};
  reserve(placement, request);
  placement.machine.budget = planned;
  return placement;
}

Placement Devices::place(const Request& request) {
  if (!request.uses_network) return choose(request);
  const auto whole = host_.budget.host;
  host_.budget.host -= std::min(whole / 3, most_network_bytes);
  try {
    auto placement = choose(request);
    host_.budget.host = whole;
    return placement;
  } catch (const ResourceError&) {
    host_.budget.host = whole;
    return choose(request);
  } catch (...) {
    host_.budget.host = whole;
    throw;
  }
}

std::int64_t Devices::room_for_requests(const Placement& placement) const {
  const auto taken = std::max(placement.peak().host, placement.held().host);
  return std::clamp<std::int64_t>(host_.budget.host - taken, 0, most_network_bytes);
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

plan::Rates Devices::rates() const {
  return measured_ ? *measured_ : gpus_.backend().usual_rates(gpus_.seat().ordinals[0]);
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
    if (together < head_start_margin * seconds)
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

Placement Devices::on_cpu(const Request& request) {
  Placement placement{{&cpu_.pools}, host_};
  placement.plan = plan_on(placement.machine, request);
  return placement;
}

std::optional<plan::Plan> Devices::sketch_for(const Request& request, int gpus) const {
  try {
    return draft_on(with_likely_gpus(gpus), request);
  } catch (const ResourceError&) {
    return std::nullopt;
  }
}

Placement Devices::on_gpu(const Request& request, const Candidate& candidate) {
  Placement placement{.head_start = candidate.head_start};
  if (auto& head_start = placement.head_start) {
    placement.machine = with_gpus(gpus_.likely_model(1), 1, 0);
    placement.plan = candidate.sketch.value();
    placement.seeds = seeds_of(request);
    if (!request.runs) {
      join(placement, request);
      return placement;
    }
    exec::suit_to_cold_inputs(head_start->plan, head_start->machine,
                              {.add_workers = false, .join_tasks = false, .leave_marks = false});
    if (gpus_.held().host + head_start->host_bytes() > host_.budget.host) gpus_.release();
    cpu_.pools.reserve(head_start->plan, head_start->plan.buffers);
    return placement;
  }
  if (request.runs) cpu_.pools.release();
  placement.prefetch = open_gpus(request, candidate);
  placement.pools = gpus_.pools(candidate.gpus);
  placement.machine = with_open_gpus(candidate.gpus);
  placement.plan = plan_on(placement.machine, request);
  reserve(placement, request);
  return placement;
}

void Devices::join(Placement& placement, const Request& request) {
  const auto& head_start = placement.head_start.value();
  try {
    open_gpus(request, {1, placement.plan, head_start});
    placement.pools = gpus_.pools(1);
    placement.machine = with_open_gpus();
    placement.machine.budget.host -= head_start.host_bytes();
    placement.plan = plan_on(placement.machine, request);
    if (plan::leave_room(placement.plan, head_start)) {
      compile(placement.plan, *placement.pools[0], request.stop);
      reserve(placement, request);
      placement.machine.budget.host = host_.budget.host;
      return;
    }
  } catch (const ResourceError&) {
    if (options_.device != "auto") throw;
  }
  gpus_.release();
  placement.pools = {&cpu_.pools};
  placement.machine = host_;
  placement.plan = head_start.plan;
}

std::unique_ptr<exec::Prefetch> Devices::open_gpus(const Request& request,
                                                   const Candidate& candidate) {
  if (gpus_.opened() >= candidate.gpus) return nullptr;
  const exec::Span span(request.trace, "start");
  const auto& sketch = candidate.sketch;
  std::unique_ptr<exec::Prefetch> prefetch;
  const auto read_early = [&](const std::function<bool()>& is_open) {
    if (!sketch || !request.runs || request.ranks * candidate.gpus > 1 || candidate.head_start)
      return;
    // The run finds an early piece only if it reads the very same one.
    auto early = *sketch;
    exec::suit_to_cold_inputs(early, with_likely_gpus(),
                              {.add_workers = false, .leave_marks = false});
    prefetch = std::make_unique<exec::Prefetch>(
        early, std::min(most_prefetch_bytes, spare_host_bytes(early, host_) / 2), cpu_.pools,
        request.trace, [&] { return request.stop.stop_requested() || is_open(); });
  };
  gpus_.open(
      candidate.gpus,
      [&](exec::Pools& threads) {
        if (sketch) compile(*sketch, threads, request.stop);
      },
      read_early);
  return prefetch;
}

void Devices::reserve(Placement& placement, const Request& request) {
  auto& [pools, machine, plan, prefetch, reason, seeds, head_start] = placement;
  seeds = seeds_of(request);
  if (prefetch && prefetch->bytes() > spare_host_bytes(plan, machine)) prefetch.reset();
  auto rest = machine;
  if (prefetch) rest.budget.host -= prefetch->bytes();
  if (request.runs) {
    const bool is_divided = request.counts_steps || machine.gpus > 1 || head_start;
    exec::suit_to_cold_inputs(plan, rest,
                              {.add_workers = options_.threads == 0, .join_tasks = !is_divided});
  }
  if (plan.device->has_own_memory)
    plan::suit_to_cache(
        plan, rest,
        platform::last_cache_bytes(host_of(options_)) / options_.engines / machine.gpus);
  if (!request.runs) return;
  gpus_.release(plan.device->has_own_memory ? machine.gpus : 0);
  const exec::Span span(request.trace, "allocate");
  for (auto* each : pools) each->reserve(plan, machine.budget);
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
  std::string on_cpu = "does not fit";
  try {
    auto machine = host_;
    machine.stop = request.stop;
    const bool is_placed = !has_gpu && request.ranks == 1;
    on_cpu = fmt::format(
        "{:.3f} s",
        seconds_of(is_placed ? placed.plan : plan::make_plan(request.outputs, machine)));
  } catch (const ResourceError&) {
  }
  const auto sketch = has_gpu ? placed.plan : sketch_for(request);
  auto on_gpu = sketch ? fmt::format("{:.3f} s with {:.3f} s to start", seconds_of(*sketch),
                                     plan::gpu_overhead_seconds(rates()))
                       : "does not fit";
  if (has_gpu && placed.head_start)
    on_gpu += fmt::format(", both {:.3f} s", seconds_of(placed.plan, placed.head_start));
  return fmt::format("CPU {}, GPU {}, from {}", on_cpu, on_gpu,
                     measured_ ? "measured rates" : "default rates (`headrace bench` measures)");
}

}  // namespace headrace
