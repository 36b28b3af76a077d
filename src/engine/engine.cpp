#include <array>
#include <headrace/engine.hpp>
#include <mutex>

#include "backends/registry.hpp"
#include "core/errors.hpp"
#include "engine/agreement.hpp"
#include "engine/head_start_run.hpp"
#include "engine/lookahead.hpp"
#include "engine/progress.hpp"
#include "engine/ranks.hpp"
#include "engine/resumption.hpp"
#include "engine/trace_file.hpp"
#include "exec/execution.hpp"
#include "exec/pipeline/read_ahead.hpp"
#include "plan/explain.hpp"

namespace headrace {
namespace {

void add_up_bytes(exec::Communicator& communicator, Report& report) {
  const std::array counts{&report.bytes_read, &report.bytes_written, &report.requests,
                          &report.bytes_received, &report.bytes_sent};
  Shape own;
  for (auto* count : counts) own.push_back(static_cast<std::int64_t>(std::exchange(*count, 0)));
  for (const auto& theirs : gather(communicator, own)) {
    for (std::size_t i = 0; i < counts.size(); ++i) *counts.at(i) += theirs[i];
  }
  report.ranks = communicator.size();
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
      : options_(completed(std::move(options))), devices_(options_, backends_for(options_)) {}

  Report run(const std::vector<Output>& outputs, const RunOptions& options) {
    std::unique_lock turn(mutex_);
    try {
      return attempt(outputs, options, {}, turn);
    } catch (const io::Unsuitable& error) {
      return attempt(outputs, options, error.what(), turn);
    }
  }

  const std::filesystem::path& scratch() const { return options_.scratch; }

  std::shared_ptr<HeldArray> hold(DType dtype, const Shape& shape) {
    const std::scoped_lock lock(mutex_);
    return communicator_ == nullptr ? devices_.hold(dtype, shape) : nullptr;
  }

  std::int64_t make_room(std::int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    return devices_.make_room(bytes);
  }

  std::string explain(const std::vector<Output>& outputs, std::stop_token stop, bool resume) {
    const std::scoped_lock lock(mutex_);
    const io::Traffic::Scope scope(std::make_shared<io::Traffic>());
    Destinations destinations(outputs, options_.overflow, options_.scratch);
    destinations.survey();
    Devices::Request request{destinations.planned_for(devices_.host()), false, nullptr,
                             std::move(stop)};
    request.counts_steps = resume;
    request.uses_network = destinations.uses_network();
    const auto placement = place(destinations, request);
    const auto& [machine, plan] = std::tie(placement.machine, placement.plan);
    auto text = fmt::format(
        "device    {}, {}\nestimate  {}\nbudget    {}\npeak      {}\n", placement.device(),
        placement.reason, devices_.estimates_text(request, placement),
        memory_text(placement.budget(), machine), memory_text(placement.peak(), machine));
    if (request.uses_network) {
      const auto room = io::Traffic::current()->room = devices_.room_for_requests(placement);
      const auto [requests, bytes] = exec::predict_downloads(plan);
      text += fmt::format(
          "network   about {:.0f} requests to read up to {}, and {} to write, with {} of the "
          "budget for those in flight\n",
          requests, format_bytes(static_cast<std::uint64_t>(bytes)), destinations.uploads(),
          format_bytes(room));
    }
    for (const auto& warning : warnings_of(plan, destinations))
      text += fmt::format("warning   {}\n", warning);
    return text + plan::explain(plan, machine, [&](const plan::Pass& part) {
             placement.machine.check_stop();
             return placement.pools[0]
                 ->of(part)
                 .device.prepare(part.computation)
                 ->describe(part.tiles.largest_cell());
           });
  }

 private:
  Placement place(Destinations& destinations, const Devices::Request& request) {
    if (communicator_ == nullptr) return devices_.place(request);
    communicator_->stop = request.stop;
    return place_together(*communicator_, devices_, destinations, request);
  }

  /// `unsuitable`, unless it is empty, says why the checkpoint that is there must go.
  Report attempt(const std::vector<Output>& outputs, const RunOptions& options,
                 const std::string& unsuitable, std::unique_lock<std::mutex>& turn) {
    const bool is_first = communicator_ == nullptr || communicator_->rank() == 0;
    exec::Trace timeline(!options.trace.empty() && is_first, profiler_);
    auto* trace = timeline.is_kept() || profiler_.begin != nullptr ? &timeline : nullptr;
    const auto traffic = std::make_shared<io::Traffic>();
    const io::Traffic::Scope scope(traffic, [&] {
      if (options.stop.stop_requested()) throw Cancelled();
    });
    Destinations destinations(outputs, options_.overflow, options_.scratch);
    if (timeline.is_kept()) check_trace_path(options.trace, destinations);
    if (is_first) destinations.lock_files(options, swept_);
    if (communicator_ != nullptr) {
      communicator_->stop = options.stop;
      meet(*communicator_);
    }
    destinations.survey();
    const Devices::Request request{destinations.planned_for(devices_.host()),
                                   true,
                                   trace,
                                   options.stop,
                                   1,
                                   false,
                                   destinations.uses_network(),
                                   destinations.are_held()};
    std::optional<Resumption> resumption;
    if (options.resume)
      resumption.emplace(destinations, request.outputs, options_.scratch, options, communicator_);
    auto* checkpoints = resumption ? &resumption->checkpoints() : nullptr;
    if (!unsuitable.empty()) {
      checkpoints->clear();
      if (communicator_ != nullptr) meet(*communicator_);
    }

    auto placement = resumption ? resumption->place(devices_, destinations, request)
                                : place(destinations, request);
    const auto& plan = placement.plan;
    Report report;
    report.device = placement.device();
    report.warnings = warnings_of(plan, destinations);
    if (!unsuitable.empty()) {
      report.warnings.push_back(fmt::format("starting anew, and not from the checkpoint in {}: {}",
                                            printable(resumption->folder().string()), unsuitable));
    }
    for (const auto& warning : report.warnings) {
      if (options.on_warning) options.on_warning(warning);
    }
    report.seeds = placement.seeds;
    destinations.record(settings_json(options_, report.device, placement.machine), report.seeds);
    auto* communicator = placement.machine.ranks > placement.machine.gpus ? communicator_ : nullptr;
    if (communicator != nullptr) destinations.share_with(*communicator, plan);

    exec::Control control{options.stop, {}, trace, communicator, checkpoints};
    const auto for_requests = request.uses_network ? devices_.room_for_requests(placement) : 0;
    traffic->room = for_requests;
    if (request.uses_network) control.traffic = traffic;
    const auto sinks =
        destinations.open(options.stop, checkpoints,
                          (placement.budget().host - placement.peak().host - for_requests) / 4);
    std::optional<HeadStartRun> cores;
    if (placement.head_start) {
      cores.emplace(*placement.head_start, devices_.cores(), sinks, control);
      devices_.join(placement, request);
      report.device = placement.device();
      if (!plan.device->has_own_memory) cores->wait();
    }
    const ProgressMeter meter(plan);
    if (options.on_progress) {
      control.progress = [&](std::size_t pass, double share) {
        options.on_progress(
            meter.progress(pass, share, timeline.now() - report.startup_seconds, report.resumed));
      };
    }
    const auto& scratch = resumption ? resumption->scratch() : options_.scratch;
    try {
      exec::Execution execution(plan, placement.pools, sinks,
                                scratch.empty() ? destinations.folder() : scratch, control,
                                placement.prefetch.get());
      report.startup_seconds = timeline.now();
      const io::Traffic::Scope patient({}, [&] { execution.monitor().check_stop(); });
      if (resumption) {
        resumption->run(execution, [&](std::size_t pass, double share) {
          report.resumed = meter.fraction(pass, share);
        });
      } else {
        execution.run_all();
      }
      const auto moved = cores ? cores->wait() : HeadStartRun::Moved{};
      report.bytes_read = execution.monitor().bytes_read + moved.bytes_read;
      report.bytes_written = execution.monitor().bytes_written + moved.bytes_written;
    } catch (const Cancelled&) {
      if (cores) cores->wait();  // Their failure may be the cause.
      throw;
    }
    report.passes = plan.passes.size();
    const auto held = placement.held() + devices_.held();
    report.peak_host_bytes = held.host + for_requests;
    report.peak_device_bytes = held.device;
    placement.prefetch.reset();
    // What ranks have spooled is copied in the room of their buffers.
    if (resumption && communicator != nullptr) placement.pools[0]->release();
    // The rest needs only the files, so another thread's run may start while those are synced.
    if (communicator_ == nullptr) turn.unlock();

    destinations.finish();
    if (communicator != nullptr) communicator->check();
    // With checkpoints, the work would now be lost.
    if (!resumption && options.stop.stop_requested()) throw Cancelled();
    if (timeline.is_kept()) save_trace(timeline, options.trace);
    destinations.publish();
    if (resumption && is_first) checkpoints->clear();
    report.requests = traffic->requests;
    report.bytes_received = traffic->bytes_received;
    report.bytes_sent = traffic->bytes_sent;
    if (communicator_ != nullptr) add_up_bytes(*communicator_, report);
    // The others now know that the outputs are there. Their folders may be on their own hosts.
    if (resumption && !is_first) checkpoints->clear();
    report.seconds = timeline.now();
    return report;
  }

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
  Devices devices_;
  std::set<std::filesystem::path>
      swept_;  ///< Once is enough, as a folder may hold very many files.
  /// Null unless it has others to share its runs with.
  exec::Communicator* communicator_ = options_.ranks != nullptr && !options_.alone &&
                                              options_.ranks->size() > 1
                                          ? &RanksAccess::communicator(*options_.ranks)
                                          : nullptr;
  exec::Profiler profiler_ = backends::gpus().front()->attached_profiler();
};

Engine::Engine(EngineOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Engine::Engine(Engine&& other) noexcept = default;
Engine& Engine::operator=(Engine&& other) noexcept = default;
Engine::~Engine() = default;

Report Engine::run(const std::vector<Output>& outputs, const RunOptions& options) {
  try {
    return state_->run(outputs, options);
  } catch (const std::bad_alloc&) {
    fail<ResourceError>("the host ran out of memory; lower --host-memory");
  }
}

std::string Engine::explain(const std::vector<Output>& outputs, std::stop_token stop, bool resume) {
  return state_->explain(outputs, std::move(stop), resume);
}

const std::filesystem::path& Engine::scratch() const { return state_->scratch(); }

std::shared_ptr<HeldArray> Engine::hold(DType dtype, const Shape& shape) {
  return state_->hold(dtype, shape);
}

std::int64_t Engine::make_room(std::int64_t bytes) { return state_->make_room(bytes); }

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
