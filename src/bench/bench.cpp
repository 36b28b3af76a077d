#include <bit>
#include <headrace/headrace.hpp>

#include "bench/sweep.hpp"
#include "bench/throughputs.hpp"
#include "core/errors.hpp"
#include "engine/placement.hpp"
#include "engine/rates_file.hpp"
#include "engine/settings.hpp"
#include "io/arrays/scratch.hpp"
#include "platform/host.hpp"
#include "platform/work_folder.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t default_bench_bytes = 2048 * MiB;
/// With less, fixed costs distort the rates.
constexpr std::uint64_t least_telling_bytes = 256 * MiB;

/// One that the bus limits, and one that arithmetic does.
constexpr std::array sweep_programs{"sum(x * x)",
                                    "sum(float64(x) ** 2.5 * sin(x) + log1p(x) * tanh(x))"};

BenchOptions settled(BenchOptions options) {
  auto& engine = options.engine = completed(options.engine);
  if (engine.scratch.empty()) engine.scratch = io::default_scratch_folder();
  // The data is in memory, and twice more in the file cache.
  const auto room = std::max<std::uint64_t>(platform::free_host_bytes() / 4, MiB);
  if (options.bytes == 0) options.bytes = std::min(default_bench_bytes, std::bit_floor(room));
  if (options.bytes < MiB) fail<ProgramError>("a benchmark needs a size of at least 1 MiB");
  if (options.bytes > room) {
    fail<ResourceError>("a benchmark of {} needs more memory than is free; {} would fit",
                        format_bytes(options.bytes), format_bytes(std::bit_floor(room)));
  }
  options.bytes -= options.bytes % MiB;
  return options;
}

Engine engine_on(const std::string& device, EngineOptions options) {
  options.device = device;
  return Engine(std::move(options));
}

/// The first back end that has a GPU, as `auto` finds it.
const exec::Backend& first_usable(const std::vector<const exec::Backend*>& backends) {
  for (const auto* backend : backends) {
    try {
      backend->require_gpu();
      if (backend->device_count() > 0) return *backend;
    } catch (const ResourceError&) {
      continue;
    }
  }
  return *backends[0];
}

class Bench {
 public:
  explicit Bench(const BenchOptions& options)
      : options_(settled(options)), cpu_{engine_on("cpu", options_.engine)} {
    result_.bytes = options_.bytes;
    result_.folder = options_.engine.scratch;
    result_.threads = threads_of(options_.engine);
    if (auto meter = measure::cpu_meter()) {
      cpu_.meters.push_back(std::move(meter));
      result_.meters.emplace_back("RAPL");
    }
  }

  Benchmark run() {
    const platform::WorkFolder folder(result_.folder,
                                      in_own_words("choose another folder with --scratch"));
    io::require_space(folder.path(), 2 * static_cast<std::int64_t>(options_.bytes), "test files");
    open_gpu();
    measure::Throughputs throughputs(options_, folder.path(), cpu_);
    throughputs.measure_cpu();
    if (gpu_) throughputs.measure_gpu(*gpu_, *open_device());
    result_.throughputs = throughputs.rows();
    keep(throughputs.rates());
    run_sweeps();
    return result_;
  }

 private:
  std::unique_ptr<exec::Device> open_device() const {
    return seat_.backend->open(
        {seat_.ordinals[0], options_.engine.block_threads, options_.engine.cache});
  }

  void open_gpu() {
    const auto& device = options_.engine.device;
    if (device == "cpu") return;
    try {
      result_.gpu_startup_seconds = measure::seconds_of([&] {
        seat_ = seat_of(options_.engine, first_usable(backends_for(options_.engine)));
        const auto opened = open_device();
        opened->free_bytes();
        result_.gpu = opened->model().name;
      });
    } catch (const ResourceError& error) {
      if (device != "auto") fail<ResourceError>("{} cannot be used: {}", device, error.what());
      result_.warnings.push_back(fmt::format("no GPU is measured: {}", error.what()));
      return;
    }
    gpu_.emplace(measure::Metered{engine_on(result_.gpu, options_.engine), cpu_.meters});
    try {
      gpu_->meters.push_back(seat_.backend->energy_meter(seat_.ordinals[0]));
      result_.meters.emplace_back("NVML");
    } catch (const ResourceError& error) {
      result_.warnings.push_back(fmt::format("the GPU's energy is left out: {}", error.what()));
    }
  }

  /// Whether the GPU that is measured is the one that "auto" takes.
  bool uses_auto_gpu() const {
    return gpu_ && seat_.ordinals[0] == 0 && seat_.backend == &first_usable(backends_for({}));
  }

  void keep(plan::Rates rates) {
    const auto& cache = options_.engine.cache;
    if (uses_auto_gpu()) {
      rates.gpu_startup_seconds = result_.gpu_startup_seconds.value();
    } else {
      const auto kept = load_rates(cache);
      const auto earlier = kept ? *kept : first_usable(backends_for({})).usual_rates(0);
      for (const auto rate : {&plan::Rates::upload, &plan::Rates::download,
                              &plan::Rates::gpu_arithmetic, &plan::Rates::gpu_startup_seconds})
        rates.*rate = earlier.*rate;
    }
    try {
      if (options_.bytes < least_telling_bytes)
        fail<ResourceError>("that takes a size of {} or more", format_bytes(least_telling_bytes));
      if (cache.empty()) fail<ResourceError>("set HEADRACE_CACHE or HOME");
      save_rates(cache, rates);
      result_.rates_file = rates_path(cache);
    } catch (const ResourceError& error) {
      result_.warnings.push_back(fmt::format("the rates are not kept: {}", error.what()));
    }
  }

  void run_sweeps() {
    const auto bytes = static_cast<std::int64_t>(options_.bytes);
    const auto memory = exec::allocate_pages(bytes);
    const std::span values(memory.get(), bytes);
    cpu_.engine.run({Output((arange(bytes / 4) & 1023).astype(DType::float32) / 100, values)},
                    {.stop = options_.stop});
    auto automatic = engine_on(uses_auto_gpu() ? "auto" : "cpu", options_.engine);
    const measure::Contenders engines{cpu_.engine, gpu_ ? &gpu_->engine : nullptr, automatic,
                                      result_.gpu_startup_seconds.value_or(0)};
    for (const auto* program : sweep_programs) {
      if (options_.on_step) options_.on_step(program);
      result_.sweeps.push_back(measure::sweep(program, borrow(values, DType::float32, {bytes / 4}),
                                              engines, options_.stop));
    }
  }

  BenchOptions options_;
  GpuSeat seat_;
  measure::Metered cpu_;
  std::optional<measure::Metered> gpu_;
  Benchmark result_;
};

}  // namespace

Benchmark bench(const BenchOptions& options) { return Bench(options).run(); }

}  // namespace headrace
