#include "api/backends.hpp"

#include <future>

#include "api/rates_file.hpp"
#include "api/settings.hpp"
#include "core/errors.hpp"
#include "cpu/device.hpp"
#include "cuda/device.hpp"
#include "exec/cold.hpp"
#include "exec/context.hpp"
#include "exec/host.hpp"
#include "plan/planner.hpp"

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
    std::vector<expr::NodePtr> roots;
    for (const auto& output : outputs) {
      roots.push_back(output.node);
      gpu_memory = gpu_memory || output.layout.gpu == 0;
    }
    for (const auto& node : expr::in_dependency_order(roots)) {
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
  return machine.budget.host - plan.buffers.host - plan.intermediates.host;
}

}  // namespace

GpuAccess GpuAccess::of_cuda(const EngineOptions& options) {
  const cuda::Settings settings{cuda_ordinal(options.device).value_or(0), options.block_threads,
                                options.cache};
  return {cuda::require_driver, cuda::kernel_bytes, cuda::decoder_bytes,
          [settings] { return cuda::make_device(settings); }};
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
           .threads = threads_of(options_),
           .streams = options_.streams,
           .tile_bytes = bounded(options_.tile_bytes),
           .workspace_bytes = [this](const plan::Kernel& kernel) {
             return cpu_.device->workspace_bytes(kernel);
           }};
  if (host_.budget.host == 0) host_.budget.host = bounded((exec::free_host_bytes() + held) / 2);
  return host_;
}

plan::Machine Backends::with_gpu(std::int64_t default_budget) const {
  auto machine = host_;
  machine.staged = true;
  machine.gpu = cuda_ordinal(options_.device).value_or(0);
  if (machine.budget.device == 0) machine.budget.device = default_budget;
  machine.workspace_bytes = access_.workspace_bytes;
  machine.decoder_bytes = access_.decoder_bytes;
  machine.trust_input = options_.trust_input;
  return machine;
}

Placement Backends::to_run(const std::vector<plan::Output>& outputs, exec::Trace* trace,
                           const std::stop_token& stop) {
  return place({outputs, true, trace, stop});
}

Placement Backends::to_explain(const std::vector<plan::Output>& outputs) {
  auto placement = place({outputs});
  placement.estimates = estimates_text({outputs}, placement.plan);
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
        for (std::size_t i = 0; was_open && i < faster.plan.passes.size(); ++i)
          exec::Prepared(faster.plan.passes[i], *gpu_->device);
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
  const exec::Span span(request.trace, "plan");
  return {&cpu_.pools, host_, plan::make_plan(request.outputs, host_)};
}

std::optional<plan::Plan> Backends::sketch_for(const Request& request) const {
  const exec::Span span(request.trace, "plan");
  try {
    return plan::make_plan(request.outputs, with_gpu(likely_device_bytes));
  } catch (const ResourceError&) {
    return std::nullopt;
  }
}

Placement Backends::on_gpu(const Request& request, const std::optional<plan::Plan>& sketch) {
  if (request.runs) cpu_.pools.release();
  Placement placement;
  if (!gpu_) placement.head_start = open_gpu(request, sketch);
  {
    const exec::Span span(request.trace, "plan");
    placement.pools = &gpu_->pools;
    placement.machine = with_gpu((gpu_->device->free_bytes() + gpu_->pools.held().device) / 2);
    placement.machine.workspace_bytes = [this](const plan::Kernel& kernel) {
      return gpu_->device->workspace_bytes(kernel);
    };
    placement.plan = plan::make_plan(request.outputs, placement.machine);
  }
  reserve(placement, request);
  return placement;
}

std::unique_ptr<exec::HeadStart> Backends::open_gpu(const Request& request,
                                                    const std::optional<plan::Plan>& sketch) {
  const exec::Span span(request.trace, "start");
  auto opening = std::async(std::launch::async, [&] {
    auto device = access_.open();
    // The device keeps what it compiles, and compiles while the rest of it starts.
    for (std::size_t i = 0; sketch && i < sketch->passes.size(); ++i) {
      if (!request.stop.stop_requested()) exec::Prepared(sketch->passes[i], *device);
    }
    device->free_bytes();
    return device;
  });
  std::unique_ptr<exec::HeadStart> head_start;
  if (sketch && request.runs) {
    head_start = std::make_unique<exec::HeadStart>(
        *sketch, std::min(most_head_start_bytes, spare_host_bytes(*sketch, host_) / 2), cpu_.pools,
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
  if (!request.runs) return;
  auto& [pools, machine, plan, head_start, reason, estimates] = placement;
  if (head_start && head_start->bytes() > spare_host_bytes(plan, machine)) head_start.reset();
  auto rest = machine;
  if (head_start) rest.budget.host -= head_start->bytes();
  exec::suit_to_cold_inputs(plan, rest, options_.threads == 0);
  if (gpu_ && pools != &gpu_->pools) gpu_->pools.release();
  const exec::Span span(request.trace, "allocate");
  pools->reserve(plan, machine.budget);
}

double Backends::seconds_of(const plan::Plan& plan) const {
  return plan::estimated_seconds(plan, measured_.value_or(plan::Rates{}), exec::hardware_threads());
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
