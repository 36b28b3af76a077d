#include "engine/placement.hpp"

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

std::int64_t bounded(std::uint64_t bytes) {
  return static_cast<std::int64_t>(std::min(bytes, most_bytes));
}

/// Takes some bytes from a budget for as long as it lasts.
class SetAside {
 public:
  SetAside(std::int64_t& budget, std::int64_t bytes) : budget_(budget), bytes_(bytes) {
    budget -= bytes;
  }
  SetAside(const SetAside&) = delete;
  SetAside& operator=(const SetAside&) = delete;
  ~SetAside() { budget_ += bytes_; }

 private:
  std::int64_t& budget_;
  std::int64_t bytes_;
};

std::vector<std::uint64_t> seeds_of(const Devices::Request& request) {
  std::vector<std::uint64_t> seeds;
  for (const auto& seed : graph::drawn_seeds(roots_of(request.outputs)))
    seeds.push_back(static_cast<std::uint64_t>(std::get<ops::Integer>(seed.value)));
  return seeds;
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
  host_ = {
      .devices = {cpu_.model},
      .budget = {bounded(options_.host_memory_bytes), bounded(options_.device_memory_bytes)},
      .threads = platform::affordable_threads(options_.threads > 0 ? options_.threads : cores_),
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

std::int64_t Devices::spare_host_bytes(const plan::Plan& plan, const plan::Machine& machine) {
  return machine.budget.host * machine.gpus - plan.peak().host;
}

void Devices::suit(plan::Machine& machine, const Request& request) {
  machine.ranks = request.ranks * machine.gpus;
  machine.stop = request.stop;
}

plan::Plan Devices::draft_on(plan::Machine machine, const Request& request) {
  const exec::Span span(request.trace, "plan");
  suit(machine, request);
  return plan::make_draft(request.outputs, machine);
}

plan::Plan Devices::plan_on(plan::Machine& machine, const Request& request,
                            const std::optional<plan::Choices>& choices) {
  const exec::Span span(request.trace, "plan");
  suit(machine, request);
  return choices ? plan::make_plan_again(request.outputs, machine, *choices)
                 : plan::make_plan(request.outputs, machine);
}

void Devices::compile(const plan::Plan& plan, exec::Pools& pools, const std::stop_token& stop) {
  exec::prepare(plan, pools, [&] {
    if (stop.stop_requested()) throw Cancelled();
  });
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
  try {
    const SetAside for_requests(host_.budget.host,
                                std::min(host_.budget.host / 3, most_network_bytes));
    return choose(request);
  } catch (const ResourceError&) {
    return choose(request);
  }
}

std::int64_t Devices::room_for_requests(const Placement& placement) const {
  const auto taken = std::max(placement.peak().host, placement.held().host);
  return std::clamp<std::int64_t>(host_.budget.host - taken, 0, most_network_bytes);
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

}  // namespace headrace
