#include "bench/meter.hpp"

#include <fstream>

#include "bench/sweep.hpp"
#include "support/common.hpp"

namespace headrace::test {
namespace {

TEST_CASE("the CPU's meter adds up its packages, and follows a counter that wraps") {
  const TemporaryFolder powercap;
  CHECK(!measure::cpu_meter(powercap.path()));
  const auto set = [&](const std::string& zone, const char* name, std::int64_t joules) {
    create_directory(powercap / zone);
    std::ofstream(powercap / zone / "name") << name << '\n';
    std::ofstream(powercap / zone / "max_energy_range_uj") << "100000000\n";
    std::ofstream(powercap / zone / "energy_uj") << joules * 1000000 << '\n';
  };
  const auto set_all = [&](std::int64_t first, std::int64_t second) {
    set("intel-rapl:0", "package-0", first);
    set("intel-rapl:0:0", "core", first);
    set("intel-rapl-mmio:0", "package-0", first);
    set("intel-rapl:1", "package-1", second);
  };
  set_all(10, 95);
  const auto meter = measure::cpu_meter(powercap.path());
  set_all(13, 2);
  CHECK(meter() == 3 + 7);
}

TEST_CASE("the crossover is the size from which the GPU stays ahead") {
  const std::vector<Sweep::Point> points{{1, 2, 1}, {2, 2, 3}, {4, 4, 3}, {8, 8, 4}};
  CHECK(measure::crossover(points, 0) == 4);
  CHECK(measure::crossover(points, 2) == 8);
  CHECK(!measure::crossover(points, 5));
}

}  // namespace
}  // namespace headrace::test
