#include <chrono>
#include <cmath>
#include <headrace/engine.hpp>
#include <mutex>

#include "api/destinations.hpp"
#include "api/settings.hpp"
#include "api/trace_file.hpp"
#include "core/errors.hpp"
#include "exec/cold.hpp"
#include "exec/execution.hpp"
#include "plan/explain.hpp"
#include "plan/footprint.hpp"
#include "plan/planner.hpp"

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

Engine& default_engine() {
  // Never destroyed: at exit, the driver and TBB may have gone first.
  static auto& engine = *new Engine();
  return engine;
}

}  // namespace

class Engine::State {
 public:
  explicit State(EngineOptions options) : options_(completed(std::move(options))) {}

  Report run(const std::vector<Output>& outputs, const RunOptions& options) {
    const std::scoped_lock lock(mutex_);
    exec::Trace timeline;
    auto* trace = options.trace.empty() ? nullptr : &timeline;
    Destinations destinations(outputs);
    if (trace != nullptr) check_trace_path(options.trace, destinations);
    destinations.claim(options);
    destinations.survey();
    const auto machine = start(trace);
    auto plan = make_plan(destinations, machine, trace);
    exec::suit_to_cold_inputs(plan, machine, options_.threads > 0 ? 0 : 32);
    for (const auto& warning : plan.warnings) {
      if (options.on_warning) options.on_warning(warning);
    }
    {
      const exec::Span span(trace, "allocate");
      pools_->reserve(plan, machine.budget);
    }

    Report report;
    exec::Execution execution(
        plan, *pools_, destinations.open(options.stop),
        options_.scratch.empty() ? destinations.folder() : options_.scratch,
        {options.stop, progress_of(plan, timeline, options, report.startup_seconds), trace});
    report.startup_seconds = timeline.now();
    execution.run_all();
    destinations.finish();
    execution.monitor().check_stop();
    if (trace != nullptr) save_trace(timeline, options.trace);
    destinations.publish();

    report.device = device_->name();
    report.seconds = timeline.now();
    report.passes = plan.passes.size();
    report.bytes_read = execution.monitor().bytes_read;
    report.bytes_written = execution.monitor().bytes_written;
    report.peak_host_bytes = pools_->held().host + plan.intermediates.host;
    report.peak_device_bytes = pools_->held().device + plan.intermediates.device;
    report.warnings = plan.warnings;
    return report;
  }

  std::string explain(const std::vector<Output>& outputs) {
    const std::scoped_lock lock(mutex_);
    Destinations destinations(outputs);
    destinations.survey();
    const auto machine = start(nullptr);
    const auto plan = make_plan(destinations, machine, nullptr);
    auto text = fmt::format("device    {}, {}\nbudget    {}\npeak      {}\n", device_->name(),
                            device_reason(options_), memory_text(machine.budget, machine),
                            memory_text({plan.buffers.host + plan.intermediates.host,
                                         plan.buffers.device + plan.intermediates.device},
                                        machine));
    for (const auto& warning : plan.warnings) text += fmt::format("warning   {}\n", warning);
    for (std::size_t i = 0; i < plan.passes.size(); ++i) {
      const auto& pass = plan.passes[i];
      text += fmt::format("\npass {} of {}, over {}, moves {}\n{}  launch  {}\n  buffers {}\n",
                          i + 1, plan.passes.size(), to_string(pass.domain),
                          format_bytes(plan::moved_bytes(pass)), plan::explain(plan, pass),
                          device_->prepare(pass.kernel)->describe(pass.tiles.largest_cell()),
                          memory_text(plan::footprint(pass, machine), machine));
    }
    return text;
  }

 private:
  using Clock = std::chrono::steady_clock;

  plan::Machine start(exec::Trace* trace) {
    const exec::Span span(trace, "start");
    if (!device_) device_ = open_device(options_);
    if (!pools_) pools_.emplace(*device_);
    // Asking the system what is free takes longer than a small run does.
    if (const auto now = Clock::now(); now >= machine_expiry_) {
      machine_ = describe_machine(options_, *pools_);
      machine_expiry_ = now + std::chrono::milliseconds(100);
    }
    return machine_;
  }

  plan::Plan make_plan(Destinations& destinations, const plan::Machine& machine,
                       exec::Trace* trace) const {
    const exec::Span span(trace, "plan");
    destinations.record_settings(settings_json(options_, device_->name(), machine));
    auto plan = plan::make_plan(destinations.planned_for(machine), machine);
    plan.warnings.insert(plan.warnings.end(), destinations.warnings().begin(),
                         destinations.warnings().end());
    if (options_.strict && !plan.warnings.empty())
      fail<ProgramError>("{} (an error because of --strict)", plan.warnings[0]);
    return plan;
  }

  EngineOptions options_;
  std::mutex mutex_;
  std::unique_ptr<exec::Device> device_;
  std::optional<exec::Pools> pools_;
  plan::Machine machine_;
  Clock::time_point machine_expiry_;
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
