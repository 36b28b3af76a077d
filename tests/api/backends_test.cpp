// The choice of device, and the start of a GPU, for which a simulated one stands in.
#include "engine/placement.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "engine/head_start_run.hpp"
#include "engine/rates_file.hpp"
#include "engine/settings.hpp"
#include "exec/execution.hpp"
#include "io/arrays/memory.hpp"
#include "support/fake_source.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

/// A CPU so slow at arithmetic that a GPU pays for a small array.
const plan::Rates slow_cpu{.arithmetic = 1e6};

struct Choosing final : exec::Backend {
  explicit Choosing(const std::optional<plan::Rates>& rates, EngineOptions given = {}) {
    if (rates) save_rates(cache.path(), *rates);
    if (given.device.empty()) given.device = "auto";
    given.cache = cache.path();
    given.threads = 3;
    options = completed(given);
    devices.emplace(options, std::vector<const exec::Backend*>{this});
  }

  std::string name() const override { return "simulated"; }
  void require_gpu() const override {
    ++driver_checks;
    if (!has_gpu) throw ResourceError("it has only a CPU");
  }
  plan::DeviceModel model(const exec::DeviceSettings& /*settings*/) const override {
    return SimulatedDevice::described();
  }
  int device_count() const override {
    ++counted;
    return gpus;
  }
  std::unique_ptr<exec::Device> open(const exec::DeviceSettings& settings) const override {
    if (settings.ordinal == busy) throw ResourceError("it is busy");
    ++opened;
    while_opening();
    return std::make_unique<SimulatedDevice>(1);
  }

  Placement place(const Array& array) {
    devices->host();
    return devices->place(request_for(array));
  }
  static Devices::Request request_for(const Array& array) {
    return {{{node_of(array), io::memory_layout(array.dtype(), array.shape())}}};
  }

  /// Of an int64 array.
  static std::vector<std::int64_t> values_of(const Placement& placement, std::int64_t count) {
    std::vector<std::int64_t> values(count);
    io::MemorySink sink(std::as_writable_bytes(std::span(values)).data(), DType::int64);
    exec::Execution(placement.plan, placement.pools, {&sink}, {}, {}, placement.prefetch.get())
        .run_all();
    return values;
  }

  TemporaryFolder cache;
  EngineOptions options;
  std::optional<Devices> devices;
  bool has_gpu = true;
  mutable int driver_checks = 0;
  int gpus = 1;
  int busy = -1;
  mutable int counted = 0;
  mutable std::atomic<int> opened = 0;
  std::function<void()> while_opening = [] {};
};

TEST_CASE("a job that ends before a GPU could start never asks for one") {
  Choosing choosing({});
  CHECK(!choosing.place(sum(sin(arange(1 << 20)))).plan.device->has_own_memory);
  CHECK(choosing.driver_checks + choosing.opened == 0);
}

TEST_CASE("arithmetic goes to the GPU, and what only the host's decoding limits does not") {
  Choosing choosing({});
  const Shape shape{1 << 16, 1 << 17};
  const auto packed =
      std::make_shared<Described>(Layout{DType::float32, shape, {1, 1 << 17}, 2.0, MiB});
  const auto decoded = choosing.place(sum(wrap(graph::input(packed))));
  CHECK(decoded.reason == "since a GPU would gain little or nothing");
  CHECK(choosing.opened == 0);
  CHECK(choosing.place(sum(random::normal(0, 1, {.size = shape}))).plan.device->has_own_memory);
  CHECK(choosing.opened == 1);
}

TEST_CASE("the choice does not depend on earlier runs, and both devices share one budget") {
  Choosing choosing(plan::Rates{.arithmetic = 1e4});
  const auto [small, large] = std::pair(sum(arange(100)), sum(arange(1 << 24)));
  auto* cpu = choosing.place(small).pools[0];
  auto* gpu = choosing.place(large).pools[0];
  CHECK(gpu->device().model().has_own_memory);
  CHECK(cpu->held().host == 0);
  CHECK(choosing.place(small).pools[0] == cpu);
  CHECK(gpu->held().host + gpu->held().device == 0);
  CHECK(choosing.place(large).pools[0] == gpu);
  CHECK(choosing.opened == 1);
}

TEST_CASE("auto takes the CPU where the GPU fails to start or is too small, and cuda does not") {
  const auto total = sum(arange(100000));
  Choosing failing(slow_cpu);
  failing.busy = 0;
  const auto placement = failing.place(total);
  CHECK(placement.reason == "since simulated cannot be used: it is busy");
  CHECK(Choosing::values_of(placement, 1)[0] == 4999950000);
  CHECK(!Choosing(slow_cpu, {.device_memory_bytes = 100}).place(total).plan.device->has_own_memory);

  Choosing asked({}, {.device = "cuda:1"});
  asked.busy = 1;
  CHECK(message_of<ResourceError>([&] { asked.place(total); }) ==
        "cuda:1 cannot be used: it is busy");
}

TEST_CASE("auto takes the first back end that has a GPU which starts") {
  Choosing first(slow_cpu);
  Choosing second(slow_cpu);
  first.devices.emplace(first.options, std::vector<const exec::Backend*>{&first, &second});
  const auto total = sum(arange(100000));
  SUBCASE("both have one") {
    CHECK(first.place(total).plan.device->has_own_memory);
    CHECK(second.driver_checks + second.opened == 0);
  }
  SUBCASE("the first's does not start") {
    first.busy = 0;
    CHECK(Choosing::values_of(first.place(total), 1)[0] == 4999950000);
    CHECK(second.opened == 1);
  }
  SUBCASE("neither has one") {
    first.has_gpu = second.has_gpu = false;
    CHECK(first.place(total).reason == "since it has only a CPU, and it has only a CPU");
    CHECK(first.opened + second.opened == 0);
  }
}

TEST_CASE("auto takes as many GPUs as pay, and does without one that is busy") {
  const auto total = sum(arange(1 << 26) % 7);
  Choosing short_run(plan::Rates{.arithmetic = 1e4});
  short_run.gpus = 3;
  CHECK(short_run.place(total).pools.size() == 1);
  CHECK(short_run.counted == 0);

  Choosing long_run(plan::Rates{.arithmetic = 1e5, .gpu_arithmetic = 1e3});
  std::size_t taken = long_run.gpus = 3;
  SUBCASE("all start") {}
  SUBCASE("one does not") { long_run.busy = 2, taken = 1; }
  const auto placement = long_run.place(total);
  CHECK(placement.pools.size() == taken);
  CHECK(placement.held().host <= long_run.devices->host().budget.host);
}

TEST_CASE("auto has the cores begin only a single run, and only with what they soon finish") {
  const plan::Rates slow_gpu{.gpu_arithmetic = 0.1, .gpu_startup_seconds = 0.6};
  const auto total = [](int bits) { return sum(sin(arange(1LL << bits))); };
  CHECK(Choosing(slow_gpu, {.runs_once = true}).place(total(30)).head_start);
  CHECK(!Choosing(slow_gpu).place(total(30)).head_start);
  CHECK(!Choosing(slow_gpu, {.runs_once = true}).place(total(36)).head_start);
}

TEST_CASE("the cores begin before the GPU is open, and for auto finish too if that fails") {
  const auto total = sum(arange(1 << 22));
  Choosing asked({}, {.device = "cuda,cpu"});
  auto placement = asked.place(total);
  CHECK(asked.opened == 0);
  Choosing choosing({});
  choosing.devices->host();
  choosing.devices->cores().reserve(placement.head_start.value().plan, {});
  std::string device = "simulated,cpu";
  SUBCASE("it starts") {}
  SUBCASE("it fails") { choosing.busy = 0, device = "cpu"; }
  std::int64_t value = 0;
  io::MemorySink sink(std::as_writable_bytes(std::span(&value, 1)).data(), DType::int64);
  exec::Control control;
  const HeadStartRun cores(placement.head_start.value(), choosing.devices->cores(), {&sink},
                           control);
  cores.wait();
  choosing.devices->join(placement, Choosing::request_for(total));
  exec::Execution(placement.plan, placement.pools, {&sink}, {}, control).run_all();
  CHECK(placement.device() == device);
  CHECK(value == ((1LL << 22) - 1) << 21);
}

TEST_CASE("a list of devices has GPUs of one kind, or one GPU and the cores") {
  CHECK(named_gpu(completed({.device = "CUDA:2, cuda"}).device).value().ordinals ==
        std::vector{2, 0});
  CHECK(named_gpu("cpu,opencl:1").value().has_cores);
  for (const auto* device : {"cuda,", ",cuda", "cuda,opencl", "cpu,cpu", "cuda,cpu,cpu",
                             "auto,cuda", "cuda:0,1", "cuda:0,cuda:1,cpu"})
    CHECK_THROWS_AS(completed({.device = device}), ProgramError);
}

TEST_CASE("chunks that are decoded while the GPU starts are not decoded again") {
  const Fake x({64, 8192}, {1, 8192});
  const auto wanted = sum(reshape(arange(64 * 8192), {64, 8192}), {.axis = 1});
  const std::uint64_t budget = 6 * MiB;
  Choosing choosing(slow_cpu, {.host_memory_bytes = budget, .tile_bytes = 128 * KiB});
  bool damaged = false;
  SUBCASE("when they are sound") {}
  SUBCASE("and one that fails is left to the run") { damaged = true; }
  if (damaged) x.source->reads_until_failure = 3;
  choosing.while_opening = [&] {
    while (x.source->reads < 3) std::this_thread::yield();
  };
  const auto placement = choosing.place(sum(x.array, {.axis = 1}));
  CHECK(placement.prefetch->bytes() > 0);
  CHECK(x.source->decodes.size() < 64);
  CHECK(placement.held().host <= budget);
  CHECK(Choosing::values_of(placement, 64) == wanted.to_vector<std::int64_t>());
  CHECK(x.source->decodes.size() == 64);
  for (const auto& [origin, times] : x.source->decodes) CHECK(times == 1);
}

/// Ones that are never cached.
class ColdOnes final : public Described {
 public:
  explicit ColdOnes(std::int64_t count)
      : Described({.dtype = DType::int64, .shape = {count}, .label = "cold"}) {}

  bool is_cached(const Region& /*element*/) const override { return false; }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> /*spare*/,
                    Route /*route*/) const override {
    const auto count = region.count;
    std::fill_n(reinterpret_cast<std::int64_t*>(to), count, 1);
    elements_read += count;
    return 8 * count;
  }

  mutable std::atomic<std::int64_t> elements_read = 0;
};

TEST_CASE("what comes from the disk while the GPU starts is not read again") {
  const std::int64_t count = 1 << 23;
  const auto source = std::make_shared<ColdOnes>(count);
  Choosing choosing(slow_cpu);
  choosing.while_opening = [&] {
    while (source->elements_read == 0) std::this_thread::yield();
  };
  const auto placement = choosing.place(sum(wrap(graph::input(source))));
  CHECK(Choosing::values_of(placement, 1)[0] == count);
  CHECK(source->elements_read == count);
}

TEST_CASE("rates come back as they were saved, and a damaged or outdated file counts as none") {
  const TemporaryFolder cache;
  CHECK(!load_rates(cache.path()));
  save_rates(cache.path(), {.upload = 1.25e10, .gpu_startup_seconds = 2});
  CHECK(load_rates(cache.path()).value().upload == 1.25e10);
  CHECK(load_rates(cache.path()).value().gpu_startup_seconds == 2);
  for (const auto* change :
       {R"({"upload": 0})", R"({"upload": -3})", R"({"upload": null})", R"({"upload": "fast"})",
        R"({"codecs": 1e308})", R"({"version": 1})", R"({"version": 3})", "[]"}) {
    save_rates(cache.path(), {});
    auto values = nlohmann::json::parse(std::ifstream(rates_path(cache.path())));
    values.merge_patch(nlohmann::json::parse(change));
    std::ofstream(rates_path(cache.path())) << values;
    INFO(change);
    CHECK(!load_rates(cache.path()));
  }
  CHECK_THROWS_AS(save_rates(rates_path(cache.path()) / "below a file", {}), ResourceError);
}

}  // namespace
}  // namespace headrace::test
