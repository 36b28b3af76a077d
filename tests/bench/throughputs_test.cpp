#include "bench/throughputs.hpp"

#include "engine/access.hpp"
#include "plan/planner.hpp"
#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("the measured rate of arithmetic makes the estimate give back the measured time") {
  for (const bool staged : {false, true}) {
    for (const std::int64_t elements : {1 << 20, 1 << 28}) {
      INFO(staged, " ", elements);
      plan::Machine machine{.budget = {1024 * MiB, 1024 * MiB}};
      if (staged)
        machine.devices.push_back(
            std::make_shared<plan::DeviceModel>(plan::DeviceModel{"card", true, plan::card_pace}));
      plan::Plan planned;
      const double rate = measure::arithmetic_rate(elements, [&](const Array& work) {
        planned = plan::make_plan({{node_of(work), {.in_memory = true}}}, machine);
        return 3;
      });
      const plan::Rates rates{.arithmetic = rate, .gpu_arithmetic = rate};
      const double overhead = staged ? plan::gpu_overhead_seconds(rates) : 0;
      CHECK(plan::estimated_seconds(planned, rates, 1) - overhead ==
            doctest::Approx(3).epsilon(0.01));
    }
  }
}

}  // namespace
}  // namespace headrace::test
