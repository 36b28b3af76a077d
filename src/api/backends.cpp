#include "api/backends.hpp"

#include <future>

#include "api/rates_file.hpp"
#include "core/errors.hpp"
#include "cpu/device.hpp"
#include "cuda/device.hpp"
#include "exec/cold.hpp"
#include "exec/host.hpp"
#include "exec/prepared.hpp"
#include "expr/identity.hpp"
#include "plan/longer_reads.hpp"
#include "plan/planner.hpp"
#include "storage/mapping.hpp"

namespace headrace {
namespace {

/// The planner's sums cannot overflow below this.
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 42;
/// What a sketch takes the GPU's budget to be.
constexpr std::int64_t likely_device_bytes = 16384 * MiB;
constexpr std::int64_t most_head_start_bytes = 1024 * MiB;
/// The estimates are rough, so a GPU must promise to take no more than this share of the time.
constexpr double gpu_margin = 0.95;

std::int64_t bounded(std::uint64_t bytes) {
  return static_cast<std::int64_t>(std::min(bytes, most_bytes));
}

/// What settles `auto` without an estimate.
struct Ties {
  explicit Ties(const std::vector<plan::Output>& outputs) {
    for (const auto& output : outputs) gpu_memory = gpu_memory || output.layout.gpu == 0;
    for (const auto& node : expr::in_dependency_order(roots_of(outputs))) {
      if (const auto* input = node->as<expr::Input>())
        gpu_memory = gpu_memory || input->source->layout().gpu == 0;
      if (const auto* custom = node->as<expr::Custom>()) add(custom->code->kernel);
      const auto* apply = node->as<expr::Apply>();
      if (apply != nullptr && apply->function->compiled != nullptr) add(*apply->function->compiled);
    }
  }

  template <class Kernel>
  void add(const Kernel& kernel) {
    cpu_code = cpu_code || !kernel.cuda;
    gpu_code = gpu_code || !kernel.cpu;
  }

  bool gpu_memory = false;
  bool cpu_code = false;  ///< Whether some of a user's code is only for that device.
  bool gpu_code = false;
};

std::int64_t spare_host_bytes(const plan::Plan& plan, const plan::Machine& machine) {
  return machine.budget.host - plan.peak().host;
}

void compile(const plan::Plan& plan, exec::Pools& pools, const std::stop_token& stop) {
  exec::prepare(plan, pools, [&] {
    if (stop.stop_requested()) throw Cancelled();
  });
}

}  // namespace

std::vector<plan::Output> with_seeds(std::vector<plan::Output> outputs, const Shape& seeds) {
  const auto roots = expr::with_seeds(roots_of(outputs), seeds);
  for (std::size_t i = 0; i < roots.size(); ++i) outputs[i].node = roots[i];
  return outputs;
}

GpuAccess GpuAccess::of_cuda(const EngineOptions& options) {
  const auto seat = gpu_seat_of(options);
  const cuda::Settings settings{seat.ordinal, options.block_threads, options.cache};
  return {cuda::require_driver, cuda::kernel_bytes, cuda::decoder_bytes,
          [settings] { return cuda::make_device(settings); }, seat};
}

std::int64_t Placement::peak_host_bytes() const {
  return pools->held().host + plan.intermediates.host + (head_start ? head_start->bytes() : 0);
}

Backends::Backends(const EngineOptions& options, GpuAccess access)
    : options_(options),
      access_(std::move(access)),
      measured_(load_rates(options.cache)),
      cpu_(cpu::make_device(*cpu::supported_targets().front(), options.cache)) {}

const plan::Machine& Backends::host() {
  // Asking the system what is free takes longer than a small run does.
  const auto now = std::chrono::steady_clock::now();
  if (now < host_expiry_) return host_;
  host_expiry_ = now + std::chrono::milliseconds(100);
  const auto held = cpu_.pools.held().host + (gpu_ ? gpu_->pools.held().host : 0);
  host_ = {.budget = {bounded(options_.host_memory_bytes), bounded(options_.device_memory_bytes)},
           .threads = options_.threads > 0 ? options_.threads : cores_,
           .streams = options_.streams,
           .tile_bytes = bounded(options_.tile_bytes),
           .workspace_bytes = [this](const plan::Kernel& kernel) {
             return cpu_.device->workspace_bytes(kernel);
           }};
  if (host_.budget.host == 0)
    host_.budget.host = bounded((exec::free_host_bytes(host_of(options_)) + held) / 2);
  host_.budget = {ceil_div(host_.budget.host, options_.engines),
                  ceil_div(host_.budget.device, options_.engines)};
  // One thread is several times slower through a mapping, and each needs room for its pages.
  host_.maps_outputs = std::min(host_.threads, cores_) >= 8 &&
                       host_.budget.host >= 8 * storage::huge_page_bytes * host_.threads;
  return host_;
}

plan::Machine Backends::with_gpu(std::int64_t default_budget) const {
  auto machine = host_;
  machine.staged = true;
  machine.gpu = access_.seat.ordinal;
  if (machine.budget.device == 0) machine.budget.device = default_budget;
  machine.workspace_bytes = access_.workspace_bytes;
  machine.decoder_bytes = access_.decoder_bytes;
  machine.trust_input = options_.trust_input;
  return machine;
}

plan::Machine Backends::with_open_gpu() const {
  const auto room = gpu_->device->free_bytes() / access_.seat.takers + gpu_->pools.held().device;
  auto machine = with_gpu(room / 2 / options_.engines);
  machine.workspace_bytes = [this](const plan::Kernel& kernel) {
    return gpu_->device->workspace_bytes(kernel);
  };
  return machine;
}

plan::Plan Backends::plan_on(plan::Machine& machine, const Request& request) {
  const exec::Span span(request.trace, "plan");
  machine.ranks = request.ranks;
  return plan::make_plan(request.outputs, machine);
}

Placement Backends::place_as(const Request& request, const Shape& numbers) {
  auto machine = host_;
  adopt_numbers(machine, numbers);
  if (machine.staged ? options_.device == "cpu" : cuda_ordinal(options_.device).has_value())
    fail<ResourceError>("it is planned for {}, not {}", machine.staged ? "a GPU" : "the CPU",
                        options_.device);
  if (machine.staged && request.runs) cpu_.pools.release();
  if (machine.staged && !gpu_) open_gpu(request, std::nullopt);
  Placement placement{machine.staged ? &gpu_->pools : &cpu_.pools,
                      machine.staged ? with_open_gpu() : host_};
  // A default budget is only half of what there is.
  const auto& own = placement.machine.budget;
  const plan::Budget allowed{own.host * (options_.host_memory_bytes == 0 ? 2 : 1),
                             own.device * (options_.device_memory_bytes == 0 ? 2 : 1)};
  adopt_numbers(placement.machine, numbers);
  const auto planned = placement.machine.budget;
  placement.plan = plan_on(placement.machine, request);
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

Placement Backends::place(const Request& request) {
  const Ties ties(request.outputs);
  const bool is_free = options_.device == "auto" && !ties.cpu_code;
  if (cuda_ordinal(options_.device) || (is_free && (ties.gpu_code || ties.gpu_memory))) {
    auto placement = on_gpu(request, gpu_ ? std::nullopt : sketch_for(request));
    placement.reason = !is_free        ? "as asked"
                       : ties.gpu_code ? "which your code is for"
                                       : "whose memory it uses";
    return placement;
  }
  auto placement = on_cpu(request);
  const double to_beat = gpu_margin * seconds_of(placement.plan);
  placement.reason = options_.device == "cpu" ? "as asked"
                     : !is_free               ? "which your code is for"
                                              : "which is done before a GPU would have started";
  const double overhead = plan::gpu_overhead_seconds(measured_.value_or(plan::Rates{}));
  if (is_free && to_beat > overhead) {
    try {
      access_.require_driver();
      if (const auto sketch = sketch_for(request); sketch && seconds_of(*sketch) < to_beat) {
        const bool was_open = gpu_.has_value();
        auto faster = on_gpu(request, sketch);
        // Opening it would have found out whether the plan's libraries are installed.
        if (was_open) compile(faster.plan, gpu_->pools, request.stop);
        faster.reason = "which should finish first";
        // Its memory may allow less than the sketch took for granted. But it has started by now.
        if (seconds_of(faster.plan) - overhead < to_beat) return faster;
      }
      placement.reason = "since a GPU would gain little or nothing";
    } catch (const ResourceError& error) {
      placement.reason = fmt::format("since {}", error.what());
    }
  }
  reserve(placement, request);
  return placement;
}

Placement Backends::on_cpu(const Request& request) {
  Placement placement{&cpu_.pools, host_};
  placement.plan = plan_on(placement.machine, request);
  return placement;
}

std::optional<plan::Plan> Backends::sketch_for(const Request& request) const {
  try {
    auto machine = with_gpu(likely_device_bytes);
    return plan_on(machine, request);
  } catch (const ResourceError&) {
    return std::nullopt;
  }
}

Placement Backends::on_gpu(const Request& request, const std::optional<plan::Plan>& sketch) {
  if (request.runs) cpu_.pools.release();
  Placement placement;
  if (!gpu_) placement.head_start = open_gpu(request, sketch);
  placement.pools = &gpu_->pools;
  placement.machine = with_open_gpu();
  placement.plan = plan_on(placement.machine, request);
  reserve(placement, request);
  return placement;
}

std::unique_ptr<exec::HeadStart> Backends::open_gpu(const Request& request,
                                                    const std::optional<plan::Plan>& sketch) {
  const exec::Span span(request.trace, "start");
  auto opening = std::async(std::launch::async, [&] {
    auto device = access_.open();
    // The device keeps what it compiles, and compiles while the rest of it starts.
    if (exec::Pools threads(*device); sketch) compile(*sketch, threads, request.stop);
    device->free_bytes();
    return device;
  });
  std::unique_ptr<exec::HeadStart> head_start;
  if (sketch && request.runs && request.ranks == 1) {
    // The run finds an early piece only if it reads the very same one.
    auto early = *sketch;
    exec::suit_to_cold_inputs(early, with_gpu(likely_device_bytes),
                              {.add_workers = false, .leave_marks = false});
    head_start = std::make_unique<exec::HeadStart>(
        early, std::min(most_head_start_bytes, spare_host_bytes(early, host_) / 2), cpu_.pools,
        request.trace, [&] {
          return request.stop.stop_requested() ||
                 opening.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        });
  }
  try {
    gpu_.emplace(opening.get());
  } catch (const ResourceError& error) {
    fail<ResourceError>("{} cannot be used: {}",
                        options_.device == "auto" ? "cuda" : options_.device, error.what());
  }
  return head_start;
}

void Backends::reserve(Placement& placement, const Request& request) {
  auto& [pools, machine, plan, head_start, reason, seeds] = placement;
  for (const auto& seed : expr::drawn_seeds(roots_of(request.outputs)))
    seeds.push_back(static_cast<std::uint64_t>(std::get<ops::Integer>(seed.value)));
  if (head_start && head_start->bytes() > spare_host_bytes(plan, machine)) head_start.reset();
  auto rest = machine;
  if (head_start) rest.budget.host -= head_start->bytes();
  if (request.runs) {
    exec::suit_to_cold_inputs(
        plan, rest, {.add_workers = options_.threads == 0, .join_tasks = !request.counts_steps});
  }
  if (plan.staged)
    plan::suit_to_cache(plan, rest, exec::last_cache_bytes(host_of(options_)) / options_.engines);
  if (!request.runs) return;
  if (gpu_ && pools != &gpu_->pools) gpu_->pools.release();
  const exec::Span span(request.trace, "allocate");
  pools->reserve(plan, machine.budget);
}

double Backends::seconds_of(const plan::Plan& plan) const {
  return plan::estimated_seconds(plan, measured_.value_or(plan::Rates{}), cores_);
}

std::string Backends::estimates_text(const Request& request, const plan::Plan& placed) const {
  std::string on_cpu = "does not fit";
  try {
    on_cpu = fmt::format("{:.3f} s", seconds_of(plan::make_plan(request.outputs, host_)));
  } catch (const ResourceError&) {
  }
  const auto sketch = placed.staged ? placed : sketch_for(request);
  const auto on_gpu =
      sketch ? fmt::format("{:.3f} s with {:.3f} s to start", seconds_of(*sketch),
                           plan::gpu_overhead_seconds(measured_.value_or(plan::Rates{})))
             : "does not fit";
  return fmt::format("CPU {}, GPU {}, from {}", on_cpu, on_gpu,
                     measured_ ? "measured rates" : "default rates (`headrace bench` measures)");
}

}  // namespace headrace
