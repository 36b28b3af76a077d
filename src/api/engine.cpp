#include <cmath>
#include <headrace/engine.hpp>
#include <mutex>

#include "api/backends.hpp"
#include "api/destinations.hpp"
#include "api/lookahead.hpp"
#include "api/settings.hpp"
#include "api/trace_file.hpp"
#include "core/errors.hpp"
#include "cuda/device.hpp"
#include "exec/execution.hpp"
#include "plan/explain.hpp"
#include "plan/footprint.hpp"

namespace headrace {
namespace {

/// Turns the share of one pass into that of the run, weighing passes by their bytes.
std::function<void(std::size_t, double)> progress_of(const plan::Plan& plan,
                                                     const exec::Trace& clock,
                                                     const RunOptions& options,
                                                     const double& startup_seconds) {
  if (!options.on_progress) return {};
  std::vector<double> before{0};
  for (const auto& pass : plan.passes) {
    before.push_back(before.back() + static_cast<double>(std::max(plan::moved_bytes(pass),
                                                                  element_count(pass.domain))));
  }
  return [&, before](std::size_t pass, double share) {
    const double done = std::lerp(before[pass], before[pass + 1], share);
    options.on_progress({done / before.back(), static_cast<std::uint64_t>(done),
                         clock.now() - startup_seconds, pass + 1, plan.passes.size()});
  };
}

std::string memory_text(const plan::Budget& memory, const plan::Machine& machine) {
  const auto host = format_bytes(memory.host) + " on the host";
  return machine.staged ? fmt::format("{}, {} on the device", host, format_bytes(memory.device))
                        : host;
}

}  // namespace

Engine& default_engine() {
  // Never destroyed: at exit, the driver and TBB may have gone first.
  static auto& engine = *new Engine();
  return engine;
}

class Engine::State {
 public:
  explicit State(EngineOptions options)
      : options_(completed(std::move(options))),
        backends_(options_, GpuAccess::of_cuda(options_)) {}

  Report run(const std::vector<Output>& outputs, const RunOptions& options) {
    const std::scoped_lock lock(mutex_);
    exec::Trace timeline(!options.trace.empty(), profiler_);
    auto* trace = timeline.is_kept() || profiler_.begin != nullptr ? &timeline : nullptr;
    Destinations destinations(outputs);
    if (timeline.is_kept()) check_trace_path(options.trace, destinations);
    destinations.claim(options);
    destinations.survey();
    auto placement =
        backends_.to_run(destinations.planned_for(backends_.host()), trace, options.stop);
    const auto& plan = placement.plan;
    auto& pools = *placement.pools;
    Report report;
    report.device = pools.device().name();
    report.warnings = warnings_of(plan, destinations);
    for (const auto& warning : report.warnings) {
      if (options.on_warning) options.on_warning(warning);
    }
    destinations.record_settings(settings_json(options_, report.device, placement.machine));

    exec::Execution execution(
        plan, pools, destinations.open(options.stop),
        options_.scratch.empty() ? destinations.folder() : options_.scratch,
        {options.stop, progress_of(plan, timeline, options, report.startup_seconds), trace},
        placement.head_start.get());
    report.startup_seconds = timeline.now();
    execution.run_all();
    destinations.finish();
    execution.monitor().check_stop();
    if (timeline.is_kept()) save_trace(timeline, options.trace);
    destinations.publish();

    report.seconds = timeline.now();
    report.passes = plan.passes.size();
    report.bytes_read = execution.monitor().bytes_read;
    report.bytes_written = execution.monitor().bytes_written;
    report.peak_host_bytes = placement.peak_host_bytes();
    report.peak_device_bytes = pools.held().device + plan.intermediates.device;
    return report;
  }

  const std::filesystem::path& scratch() const { return options_.scratch; }

  std::string explain(const std::vector<Output>& outputs) {
    const std::scoped_lock lock(mutex_);
    Destinations destinations(outputs);
    destinations.survey();
    const auto placement = backends_.to_explain(destinations.planned_for(backends_.host()));
    const auto& [pools, machine, plan, head_start, reason, estimates] = placement;
    auto text =
        fmt::format("device    {}, {}\nestimate  {}\nbudget    {}\npeak      {}\n",
                    pools->device().name(), reason, estimates, memory_text(machine.budget, machine),
                    memory_text({plan.buffers.host + plan.intermediates.host,
                                 plan.buffers.device + plan.intermediates.device},
                                machine));
    for (const auto& warning : warnings_of(plan, destinations))
      text += fmt::format("warning   {}\n", warning);
    for (std::size_t i = 0; i < plan.passes.size(); ++i) {
      const auto& pass = plan.passes[i];
      text += fmt::format("\npass {} of {}, over {}, moves {}\n", i + 1, plan.passes.size(),
                          to_string(pass.domain), format_bytes(plan::moved_bytes(pass)));
      if (!pass.stages.empty()) text += plan::explain(plan, pass.sweep);
      int stage = 0;
      for (const auto* part : pass.parts()) {
        if (!pass.stages.empty()) text += fmt::format(" stage {}\n", ++stage);
        text += fmt::format(
            "{}  launch  {}\n", plan::explain(plan, *part),
            pools->device().prepare(part->kernel)->describe(part->tiles.largest_cell()));
      }
      text += fmt::format("  buffers {}\n", memory_text(plan::footprint(pass, machine), machine));
    }
    return text;
  }

 private:
  std::vector<std::string> warnings_of(const plan::Plan& plan,
                                       const Destinations& destinations) const {
    auto warnings = plan.warnings;
    warnings.insert(warnings.end(), destinations.warnings().begin(), destinations.warnings().end());
    if (options_.strict && !warnings.empty())
      fail<ProgramError>("{} (an error because of --strict)", warnings[0]);
    return warnings;
  }

  EngineOptions options_;
  std::mutex mutex_;
  Backends backends_;
  exec::Profiler profiler_ = cuda::attached_profiler();
};

Engine::Engine(EngineOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Engine::Engine(Engine&& other) noexcept = default;
Engine& Engine::operator=(Engine&& other) noexcept = default;
Engine::~Engine() = default;

Report Engine::run(const std::vector<Output>& outputs, const RunOptions& options) {
  try {
    return state_->run(outputs, options);
  } catch (const std::bad_alloc&) {
    throw ResourceError("the host ran out of memory; lower --host-memory");
  }
}

std::string Engine::explain(const std::vector<Output>& outputs) { return state_->explain(outputs); }

const std::filesystem::path& Engine::scratch() const { return state_->scratch(); }

Report save(const Array& array, const std::filesystem::path& file, const std::string& dataset,
            const SaveOptions& options) {
  return default_engine().run({Output(array, file, dataset, options)});
}

void Array::compute_into(void* data, std::int64_t count, DType dtype) const {
  if (count != size())
    fail<ProgramError>("an array of shape {} is not a single item", to_string(shape()));
  default_engine().run(
      {Output(astype(dtype), {static_cast<std::byte*>(data), count * item_bytes(dtype)})});
}

}  // namespace headrace
