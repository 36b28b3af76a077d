#include "engine/placement.hpp"

#include <fmt/ranges.h>

#include <future>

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
  return machine.budget.host - plan.peak().host;
}

plan::Plan draft_on(plan::Machine machine, const Devices::Request& request) {
  const exec::Span span(request.trace, "plan");
  machine.ranks = request.ranks;
  machine.stop = request.stop;
  return plan::make_draft(request.outputs, machine);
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

std::int64_t Placement::peak_host_bytes() const {
  return pools->held().host + plan.intermediates.host + (prefetch ? prefetch->bytes() : 0);
}

Devices::Devices(const EngineOptions& options, std::vector<const exec::Backend*> backends)
    : options_(options),
      backends_(std::move(backends)),
      seat_(seat_of(options, *backends_.at(0))),
      measured_(load_rates(options.cache)),
      cpu_(backends::open_host(options.cache), nullptr) {}

const plan::Machine& Devices::host() {
  // Asking the system what is free takes longer than a small run does.
  const auto now = std::chrono::steady_clock::now();
  const auto lasting = holdings_.bytes();
  if (now < host_expiry_ && lasting.host == held_then_.host && lasting.device == held_then_.device)
    return host_;
  held_then_ = lasting;
  host_expiry_ = now + std::chrono::milliseconds(100);
  const auto held = cpu_.pools.held().host + (gpu_ ? gpu_->pools.held().host : 0) + lasting.host;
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

plan::Machine Devices::with_gpu(plan::DevicePtr gpu, std::int64_t default_budget) const {
  auto machine = host_;
  if (machine.budget.device == 0) machine.budget.device = default_budget;
  machine.budget.device = std::min(machine.budget.device - held_then_.device, gpu->most_bytes);
  machine.devices.push_back(std::move(gpu));
  machine.trust_input = options_.trust_input;
  return machine;
}

plan::Machine Devices::with_likely_gpu() const {
  return with_gpu(std::make_shared<plan::DeviceModel>(seat_.backend->model(gpu_settings())),
                  likely_device_bytes);
}

plan::Machine Devices::with_open_gpu() const {
  const auto room =
      gpu_->device->free_bytes() / seat_.takers + gpu_->pools.held().device + held_then_.device;
  return with_gpu(gpu_->model, room / 2 / options_.engines);
}

plan::DevicePtr Devices::model_of(const exec::Device& device) {
  static std::atomic<int> last_ordinal = -1;
  auto model = device.model();
  if (model.ordinal < 0) model.ordinal = --last_ordinal;
  return std::make_shared<plan::DeviceModel>(std::move(model));
}

std::shared_ptr<HeldArray> Devices::hold(DType dtype, const Shape& shape) {
  const auto bytes = byte_count(shape, dtype);
  const auto host_left = host().budget.host;
  const auto fits = [&](std::int64_t plan::Budget::*memory, std::int64_t left) {
    if (held_then_.*memory + bytes > (held_then_.*memory + left) / 3 * 2) return false;
    if (cpu_.pools.held().*memory + bytes > left) cpu_.pools.release();
    if (gpu_ && gpu_->pools.held().*memory + bytes > left) gpu_->pools.release();
    return true;
  };
  if (gpu_ && fits(&plan::Budget::device, with_open_gpu().budget.device))
    return holdings_.on(gpu_->device, gpu_->model->ordinal, dtype, shape);
  return fits(&plan::Budget::host, host_left) ? holdings_.on_host(dtype, shape) : nullptr;
}

std::int64_t Devices::make_room(std::int64_t bytes) {
  const auto left = host().budget.host;
  bytes = std::min(bytes, left / 4 * 3);
  for (auto* opened : {&cpu_, gpu_ ? &*gpu_ : nullptr}) {
    if (opened != nullptr && opened->pools.held().host + bytes > left) opened->pools.release();
  }
  return bytes;
}

plan::Plan Devices::plan_on(plan::Machine& machine, const Request& request,
                            const std::optional<plan::Choices>& choices) {
  const exec::Span span(request.trace, "plan");
  machine.ranks = request.ranks;
  machine.stop = request.stop;
  return choices ? plan::make_plan_again(request.outputs, machine, *choices)
                 : plan::make_plan(request.outputs, machine);
}

Placement Devices::place_as(const Request& request, const Shape& numbers,
                            const std::optional<plan::Choices>& choices) {
  const bool for_gpu = is_for_gpu(numbers);
  const auto wanted = backend_in(numbers);
  for (const auto* backend : backends_) {
    if (backend->name() == wanted) take_seat(*backend);
  }
  if (for_gpu ? options_.device == "cpu" || seat_.backend->name() != wanted
              : named_gpu(options_.device).has_value())
    fail<ResourceError>("it is planned for {}, not {}", for_gpu ? wanted : "the CPU",
                        options_.device == "auto" ? seat_.backend->name() : options_.device);
  if (for_gpu && request.runs) cpu_.pools.release();
  if (for_gpu && !gpu_) open_gpu(request, std::nullopt);
  Placement placement{for_gpu ? &gpu_->pools : &cpu_.pools, for_gpu ? with_open_gpu() : host_};
  // A default budget is only half of what there is.
  const auto& own = placement.machine.budget;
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
  placement.machine.budget = {std::min(planned.host, allowed.host),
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
  const auto taken = std::max(placement.plan.peak().host, placement.peak_host_bytes());
  return std::clamp<std::int64_t>(host_.budget.host - taken, 0, most_network_bytes);
}

Placement Devices::choose(const Request& request) {
  take_seat(*backends_[0]);
  const Constraints constraints(request.outputs, *backends_[0]);
  const bool is_free = options_.device == "auto" && !constraints.cpu_code;
  if (named_gpu(options_.device) || (is_free && (constraints.gpu_code || constraints.gpu_memory))) {
    auto placement = on_gpu(request, gpu_ ? std::nullopt : sketch_for(request));
    placement.reason = !is_free               ? "as asked"
                       : constraints.gpu_code ? "which your code is for"
                                              : "whose memory it uses";
    return placement;
  }
  std::string reason = options_.device == "cpu" ? "as asked" : "which your code is for";
  // A loop takes long to plan, which is time lost if no plan for the cores could win.
  if (is_free && plan::has_loop(request.outputs)) {
    const auto draft = draft_on(host_, request);
    if (auto faster = on_faster_gpu(request, plan::least_seconds(draft, rates(), cores_), reason))
      return std::move(*faster);
  }
  auto placement = on_cpu(request);
  if (auto faster =
          is_free ? on_faster_gpu(request, seconds_of(placement.plan), reason) : std::nullopt)
    return std::move(*faster);
  placement.reason = reason;
  reserve(placement, request);
  return placement;
}

std::optional<Placement> Devices::on_faster_gpu(const Request& request, double seconds,
                                                std::string& reason) {
  const double to_beat = gpu_margin * seconds;
  reason = "which is done before a GPU would have started";
  if (to_beat <= plan::gpu_overhead_seconds(rates())) return std::nullopt;
  std::vector<std::string> obstacles;
  for (const auto* backend : gpu_ ? std::vector{seat_.backend} : backends_) {
    try {
      backend->require_gpu();
      take_seat(*backend);
      if (auto faster = if_faster(request, to_beat)) return faster;
      obstacles = {"a GPU would gain little or nothing"};
      break;
    } catch (const ResourceError& error) {
      obstacles.emplace_back(error.what());
      if (gpu_) break;
    }
  }
  reason = fmt::format("since {}", fmt::join(obstacles, ", and "));
  return std::nullopt;
}

void Devices::take_seat(const exec::Backend& backend) {
  if (!gpu_ && seat_.backend != &backend) seat_ = seat_of(options_, backend);
}

exec::DeviceSettings Devices::gpu_settings() const {
  return {seat_.ordinal, options_.block_threads, options_.cache};
}

plan::Rates Devices::rates() const {
  return measured_ ? *measured_ : seat_.backend->usual_rates(seat_.ordinal);
}

std::optional<Placement> Devices::if_faster(const Request& request, double to_beat) {
  auto sketch = sketch_for(request);
  if (sketch && seconds_of(*sketch) >= to_beat && plan::has_loop(request.outputs)) {
    auto machine = with_likely_gpu();
    sketch = plan_on(machine, request);
  }
  if (!sketch || seconds_of(*sketch) >= to_beat) return std::nullopt;
  const bool was_open = gpu_.has_value();
  auto faster = on_gpu(request, sketch);
  // Opening it would have found out whether the plan's libraries are installed.
  if (was_open) compile(faster.plan, gpu_->pools, request.stop);
  faster.reason = "which should finish first";
  // Its memory may allow less than the sketch took for granted. But it has started by now.
  if (seconds_of(faster.plan) - plan::gpu_overhead_seconds(rates()) >= to_beat) return std::nullopt;
  return faster;
}

Placement Devices::on_cpu(const Request& request) {
  Placement placement{&cpu_.pools, host_};
  placement.plan = plan_on(placement.machine, request);
  return placement;
}

std::optional<plan::Plan> Devices::sketch_for(const Request& request) const {
  try {
    return draft_on(with_likely_gpu(), request);
  } catch (const ResourceError&) {
    return std::nullopt;
  }
}

Placement Devices::on_gpu(const Request& request, const std::optional<plan::Plan>& sketch) {
  if (request.runs) cpu_.pools.release();
  Placement placement;
  if (!gpu_) placement.prefetch = open_gpu(request, sketch);
  placement.pools = &gpu_->pools;
  placement.machine = with_open_gpu();
  placement.plan = plan_on(placement.machine, request);
  reserve(placement, request);
  return placement;
}

std::unique_ptr<exec::Prefetch> Devices::open_gpu(const Request& request,
                                                  const std::optional<plan::Plan>& sketch) {
  const exec::Span span(request.trace, "start");
  auto opening = std::async(std::launch::async, [&] {
    auto device = seat_.backend->open(gpu_settings());
    // The device keeps what it compiles, and compiles while the rest of it starts.
    if (exec::Pools threads({cpu_.device.get(), device.get()}); sketch)
      compile(*sketch, threads, request.stop);
    device->free_bytes();
    return device;
  });
  std::unique_ptr<exec::Prefetch> prefetch;
  if (sketch && request.runs && request.ranks == 1) {
    // The run finds an early piece only if it reads the very same one.
    auto early = *sketch;
    exec::suit_to_cold_inputs(early, with_likely_gpu(),
                              {.add_workers = false, .leave_marks = false});
    prefetch = std::make_unique<exec::Prefetch>(
        early, std::min(most_prefetch_bytes, spare_host_bytes(early, host_) / 2), cpu_.pools,
        request.trace, [&] {
          return request.stop.stop_requested() ||
                 opening.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        });
  }
  try {
    gpu_.emplace(opening.get(), cpu_.device.get());
  } catch (const ResourceError& error) {
    fail<ResourceError>("{} cannot be used: {}",
                        options_.device == "auto" ? seat_.backend->name() : options_.device,
                        error.what());
  }
  return prefetch;
}

void Devices::reserve(Placement& placement, const Request& request) {
  auto& [pools, machine, plan, prefetch, reason, seeds] = placement;
  for (const auto& seed : graph::drawn_seeds(roots_of(request.outputs)))
    seeds.push_back(static_cast<std::uint64_t>(std::get<ops::Integer>(seed.value)));
  if (prefetch && prefetch->bytes() > spare_host_bytes(plan, machine)) prefetch.reset();
  auto rest = machine;
  if (prefetch) rest.budget.host -= prefetch->bytes();
  if (request.runs) {
    exec::suit_to_cold_inputs(
        plan, rest, {.add_workers = options_.threads == 0, .join_tasks = !request.counts_steps});
  }
  if (plan.device->has_own_memory)
    plan::suit_to_cache(plan, rest,
                        platform::last_cache_bytes(host_of(options_)) / options_.engines);
  if (!request.runs) return;
  if (gpu_ && pools != &gpu_->pools) gpu_->pools.release();
  const exec::Span span(request.trace, "allocate");
  pools->reserve(plan, machine.budget);
}

double Devices::seconds_of(const plan::Plan& plan) const {
  return plan::estimated_seconds(plan, rates(), cores_);
}

std::string Devices::estimates_text(const Request& request, const plan::Plan& placed) const {
  std::string on_cpu = "does not fit";
  try {
    auto machine = host_;
    machine.stop = request.stop;
    const bool is_placed = !placed.device->has_own_memory && request.ranks == 1;
    on_cpu = fmt::format(
        "{:.3f} s", seconds_of(is_placed ? placed : plan::make_plan(request.outputs, machine)));
  } catch (const ResourceError&) {
  }
  const auto sketch = placed.device->has_own_memory ? placed : sketch_for(request);
  const auto on_gpu = sketch ? fmt::format("{:.3f} s with {:.3f} s to start", seconds_of(*sketch),
                                           plan::gpu_overhead_seconds(rates()))
                             : "does not fit";
  return fmt::format("CPU {}, GPU {}, from {}", on_cpu, on_gpu,
                     measured_ ? "measured rates" : "default rates (`headrace bench` measures)");
}

}  // namespace headrace
