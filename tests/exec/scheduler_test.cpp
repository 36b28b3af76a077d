#include <fmt/format.h>

#include <headrace/program.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "support/fake_source.hpp"
#include "support/harness.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

/// Several passes, with writes, windows, a resident operand, and sums whose bits depend on order.
struct Job {
  Fake a{{24, 20, 50}, {2, 5, 50}};
  Array x = sin(a.array) * 1e8;
  std::vector<Array> outputs{x - mean(x, {.axis = 0}), sum(x), var(x, {.axis = 1}),
                             argmax(x, {.axis = 2})};
  Setup setup{.threads = 4, .tile_bytes = 8000, .outputs_in_place = false};
};

void check_clean(const SimulatedDevice& device) {
  CHECK(device.violations() == 0);
  CHECK(device.held().host == 0);
  CHECK(device.held().device == 0);
}

void in_ranges(exec::Execution& execution, const plan::Plan& plan) {
  Dice dice(7);
  for (std::size_t pass = 0; pass < plan.passes.size(); ++pass) {
    execution.begin_pass(pass);
    const auto count = plan.passes[pass].steps();
    REQUIRE(count > 4);
    for (std::int64_t first = 0, last = 0; first < count; first = last) {
      last = std::min(count, first + dice.between(0, 4));
      execution.run_steps({first}, {last});
    }
    execution.end_pass();
  }
}

TEST_CASE("the order in which streams and workers finish changes no bit") {
  const Job job;
  SimulatedDevice first(0);
  const auto wanted = compute(job.outputs, first, job.setup);
  for (std::uint64_t seed = 1; seed < 60; ++seed) {
    SimulatedDevice device(seed);
    CHECK(compute(job.outputs, device, job.setup) == wanted);
    check_clean(device);
  }
  const auto cpu = cpu::make_device();
  const auto on_cpu = compute(job.outputs, *cpu, job.setup);
  for (int run = 0; run < 30; ++run) CHECK(compute(job.outputs, *cpu, job.setup) == on_cpu);
}

TEST_CASE("going round the shards of an output keeps every reduction's windows whole") {
  const auto cpu = cpu::make_device();
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Dice dice(seed);
    const Shape shape{23, 20, 50};
    const auto x = Fake(shape, dice.within({4, 8, 50})).array.astype(DType::int64);
    const std::vector outputs{x * 2, sum(x), sum(x, {.axis = dice.between(0, 2)}),
                              argmax(x % 7, {.axis = dice.between(0, 2)}), argmin(x % 7 * -1)};
    Setup setup{.threads = 7, .tile_bytes = 2000, .outputs_in_place = false};
    const auto wanted = compute(outputs, *cpu, setup);
    setup.output_files = dice.between(2, 9);
    SimulatedDevice staged(seed);
    CHECK(compute(outputs, *cpu, setup) == wanted);
    CHECK(compute(outputs, staged, setup) == wanted);
  }
}

TEST_CASE("a pass gives the same bits when it runs as ranges of tasks") {
  const Job job;
  SimulatedDevice staged(1);
  const auto cpu = cpu::make_device();
  for (auto* device : std::initializer_list<exec::Device*>{&staged, cpu.get()}) {
    CHECK(compute(job.outputs, *device, job.setup, in_ranges) ==
          compute(job.outputs, *device, job.setup));
  }
}

TEST_CASE("loading ahead and writing behind change no bit, whatever the order of streams") {
  const auto values = (arange(160 * 180) * 7919 % 101).to_vector<double>();
  const auto x = borrow(values.data(), {160, 180});
  const auto cpu = cpu::make_device();
  const Setup setup{.threads = 4, .tile_bytes = 4000, .outputs_in_place = false};
  for (const auto& output :
       {ndimage::uniform_filter(x, {3}) - x,
        ndimage::uniform_filter(x * ndimage::uniform_filter(x, {5}), {3}) - x, cumsum(x, 0),
        matmul(x % 16, transpose(x)) + x(Slice{}, Slice{0, 160})}) {
    const auto wanted = compute({output}, *cpu, {});
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      SimulatedDevice device(seed);
      CHECK(
          std::ranges::any_of(plan_for({output}, device, setup).passes, [](const plan::Pass& pass) {
            return std::ranges::any_of(pass.sweep.windows, &plan::Window::ahead);
          }));
      CHECK((compute({output}, device, setup, in_ranges) == wanted));
      check_clean(device);
    }
  }
}

/// Filters of all sizes, origins and modes, whose results are cut, padded and used again later.
Array random_chain(const Array& x, Dice& dice) {
  constexpr std::array modes{"reflect", "constant", "nearest", "mirror"};
  std::string program = "v0 = x\n";
  const auto steps = dice.between(2, 6);
  for (std::int64_t i = 1; i <= steps; ++i) {
    const auto size = dice.between(1, 9);
    program += fmt::format("v{} = {}_filter1d(v{}, {}, axis={}, mode='{}', origin={})", i,
                           i % 2 == 0 ? "maximum" : "uniform", i - 1, size, dice.between(0, 3) / 3,
                           modes.at(dice.between(0, 3)), dice.between(-(size / 2), (size - 1) / 2));
    const auto earlier = dice.between(0, i - 1);
    const auto lag = dice.between(1, 11);
    program += std::array{std::string(), fmt::format(" - v{}", earlier),
                          fmt::format(" + pad(v{}[{}:], ((0, {}), (0, 0)))", earlier, lag, lag)}
                   .at(dice.between(0, 2)) +
               '\n';
  }
  program += fmt::format("y = v{}[{}:]", steps, dice.between(0, 1) * dice.between(0, 40));
  return Program(program, {{{"x", x}}})["y"];
}

TEST_CASE("folded windows give the bits of whole ones") {
  const auto cpu = cpu::make_device();
  int led_in = 0;
  int with_rooms = 0;
  for (int seed = 0; seed < sampled(80); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Fake x({dice.between(150, 260), dice.between(1, 60)}, {dice.between(1, 13), 60});
    const std::vector outputs{random_chain(x.array * 7919 % 101, dice)};
    const auto wanted = compute(outputs, *cpu, {});
    const Setup setup{.tile_bytes = dice.between(100, 3000), .outputs_in_place = false};
    SimulatedDevice staged(seed);
    CHECK((compute(outputs, *cpu, setup) == wanted));
    CHECK((compute(outputs, staged, setup) == wanted));
    check_clean(staged);
    for (const auto& pass : plan_for(outputs, *cpu, setup).passes) {
      led_in += pass.sweep.lead_in > 0 ? 1 : 0;
      with_rooms += pass.sweep.rooms.empty() ? 0 : 1;
    }
  }
  CHECK(led_in > sampled(30));
  CHECK(with_rooms > sampled(30));
}

TEST_CASE("a failure of any call of the device ends the run, and releases everything in order") {
  const Job job;
  SimulatedDevice counting(0);
  compute(job.outputs, counting, job.setup);
  // How many waits there are depends on timing, so the last few numbers may never come.
  for (std::int64_t call = 1; call < counting.calls() * 9 / 10; call += call < 40 ? 1 : 3) {
    SimulatedDevice device(call);
    device.fail_call(call);
    CHECK_THROWS_WITH_AS(compute(job.outputs, device, job.setup), "injected failure",
                         ResourceError);
    check_clean(device);
  }
}

TEST_CASE("a failed read ends the run") {
  const auto cpu = cpu::make_device();
  for (int read = 1; read < 40; ++read) {
    const Job job;
    SimulatedDevice staged(read);
    for (auto* device : std::initializer_list<exec::Device*>{&staged, cpu.get()}) {
      job.a.source->reads_until_failure = read;
      CHECK_THROWS_WITH_AS(compute(job.outputs, *device, job.setup), "injected failure",
                           InputError);
    }
    check_clean(staged);
  }
}

TEST_CASE("a stop ends even an endless run") {
  SimulatedDevice staged(1);
  const auto cpu = cpu::make_device();
  for (auto* device : std::initializer_list<exec::Device*>{&staged, cpu.get()}) {
    std::stop_source stop;
    const exec::Control control{stop.get_token(),
                                [&](std::size_t, double) { stop.request_stop(); }};
    CHECK_THROWS_AS(
        compute({sum(arange(std::int64_t{1} << 55))}, *device, {.tile_bytes = 8000}, {}, control),
        Cancelled);
  }
  check_clean(staged);
}

TEST_CASE("memory is allocated before the first task, and within the budget") {
  Job job;
  job.setup.budget = {512 * KiB, 512 * KiB};
  SimulatedDevice device(3);
  compute(job.outputs, device, job.setup, [&](exec::Execution& execution, const plan::Plan&) {
    const auto before = device.allocations();
    execution.run_all();
    CHECK(device.allocations() == before);
  });
  CHECK(job.setup.budget.covers(device.peak()));
}

TEST_CASE("a trace has every stage, on lanes for workers and streams") {
  const Job job;
  SimulatedDevice device(5);
  exec::Trace trace;
  compute(job.outputs, device, job.setup, {}, {.trace = &trace});
  std::set<std::string> names;
  const auto json = nlohmann::json::parse(trace.to_json());
  for (const auto& event : json["traceEvents"])
    names.insert(event["ph"] == "X" ? event["name"] : event["args"]["name"]);
  for (const auto* name :
       {"read", "upload", "kernel", "download", "merge", "write", "stream 1", "worker 0"}) {
    CHECK_MESSAGE(names.contains(name), std::string(name));
  }
}

}  // namespace
}  // namespace headrace::test
