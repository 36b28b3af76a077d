// A plan is a pure function of the graph and the record of choices.
#include <doctest/doctest.h>

#include <headrace/headrace.hpp>

#include "backends/cpu/device.hpp"
#include "engine/access.hpp"
#include "plan/explain.hpp"
#include "plan/planner.hpp"
#include "plan/rewrite/rewrites.hpp"
#include "plan/tile/division.hpp"
#include "support/fake_source.hpp"
#include "support/harness.hpp"
#include "support/simulated_device.hpp"

namespace headrace::test {
namespace {

std::vector<Array> varied_programs(const Array& x) {
  const auto flat = reshape(x, {-1, x.shape()[2]}) * 1.0;
  return {x - sum(x, {.axis = 0}),
          transpose(ndimage::maximum_filter(x, {3}) - x),
          cumsum(x, 0)(Slice{1}) * (x(Slice{1}) - x(Slice{0, -1})),
          sort(reshape(x, {-1})),
          take(reshape(x, {-1}), x % x.size()),
          group_sum(x, x % 9000, {.size = 9000}),
          matmul(matrix_transpose(flat), flat)};
}

TEST_CASE("stored choices give the same plan and the same bits, whatever the search would do now") {
  const auto cpu = cpu::make_device();
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Dice dice(seed);
    const Shape shape{dice.between(8, 24), dice.between(8, 24), 30};
    const Fake x(shape, dice.within(shape));
    SimulatedDevice simulated(seed);
    auto& device = seed % 2 == 0 ? *cpu : simulated;
    for (const auto& program : varied_programs(x.array)) {
      const Setup first{.budget = {MiB, MiB},
                        .threads = 3,
                        .tile_bytes = 512 << dice.between(0, 4),
                        .outputs_in_place = false};
      const auto plan = plan_for({program}, device, first);
      const Setup later{.threads = 1,
                        .outputs_in_place = false,
                        .choices = plan::choices_from_json(to_json(plan.choices))};
      const auto again = plan_for({program}, device, later);
      const auto words = [](const plan::Plan& each) {
        return plan::explain(each, {}, [](const plan::Pass&) { return ""; });
      };
      CHECK(words(again) == words(plan));
      CHECK(plan::outline(again) == plan::outline(plan));
      CHECK((compute({program}, device, later) == compute({program}, device, first)));
    }
  }
}

TEST_CASE("no step of the planner changes a value") {
  const auto cpu = cpu::make_device();
  const Fake x({12, 14, 30}, {5, 3, 30});
  auto steps = plan::rewrite_names();
  steps.insert(steps.end(), {"traffic", "rounds", "variations"});
  for (const auto& program : varied_programs(x.array)) {
    const auto wanted = compute({program}, *cpu, {});
    for (const auto& step : steps) {
      INFO(step);
      CHECK((compute({program}, *cpu, {.tile_bytes = 1024, .skipped = {step}}) == wanted));
    }
  }
}

TEST_CASE("a long chain is cut, its repeated passes are planned alike, and its values are right") {
  const auto cpu = cpu::make_device();
  constexpr int steps = 400;
  const auto start = reshape(arange(std::int64_t{3} * 900), {3, 900});
  auto grown = start;
  auto centred = start;
  for (int i = 0; i < steps; ++i) grown = ndimage::maximum_filter1d(grown, 3);
  for (int i = 0; i < steps / 8; ++i) {
    centred = ndimage::maximum_filter1d(centred, 3);
    centred = centred - min(centred);
  }
  const auto far = ndimage::maximum_filter1d(start, 2 * steps + 1);
  const auto near = ndimage::maximum_filter1d(start, steps / 4 + 1);
  const Setup setup{.budget = {4 * MiB}, .threads = 2};
  CHECK(plan_for({grown}, *cpu, setup).passes.size() == 5);
  CHECK((compute({grown}, *cpu, setup) == compute({far}, *cpu, {})));
  CHECK((compute({centred}, *cpu, setup) == compute({near - min(near)}, *cpu, {})));
}

TEST_CASE("a stop ends planning") {
  std::stop_source stop;
  stop.request_stop();
  const auto x = ndimage::gaussian_filter(arange(100.0), {2});
  CHECK_THROWS_AS(
      plan::make_plan({{node_of(x), {x.dtype()}}}, {.budget = {MiB}, .stop = stop.get_token()}),
      Cancelled);
}

}  // namespace
}  // namespace headrace::test
