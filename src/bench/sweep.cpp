#include "bench/sweep.hpp"

#include <cmath>
#include <headrace/program.hpp>

#include "bench/meter.hpp"

namespace headrace::measure {
namespace {

constexpr std::int64_t least_sweep_elements = 1 << 10;
constexpr std::int64_t most_sweep_elements = 1 << 29;

Sweep::Point point_of(const Array& result, const Contenders& engines, const std::stop_token& stop) {
  double value = 0;
  const std::vector outputs{Output(result, std::as_writable_bytes(std::span(&value, 1)))};
  Sweep::Point point{.cpu_seconds = INFINITY, .auto_seconds = INFINITY};
  double spent = 0;
  const auto time = [&](Engine& engine, double& best) {
    std::string device;
    const double seconds = seconds_of([&] { device = engine.run(outputs, {.stop = stop}).device; });
    best = std::min(best, seconds);
    spent += seconds;
    return device;
  };
  // They take turns, so that whatever else the machine does falls on both alike.
  for (int round = 0; round < 50 && spent < (round < 3 ? 1 : 0.1); ++round) {
    time(engines.cpu, point.cpu_seconds);
    point.auto_device = time(engines.automatic, point.auto_seconds);
  }
  if (engines.gpu == nullptr) return point;
  point.gpu_seconds = INFINITY;
  for (int round = 0; round < 3; ++round) time(*engines.gpu, *point.gpu_seconds);
  return point;
}

}  // namespace

std::optional<std::int64_t> crossover(const std::vector<Sweep::Point>& points, double handicap) {
  std::optional<std::int64_t> first;
  for (const auto& point : points) {
    const bool ahead = point.gpu_seconds && *point.gpu_seconds + handicap < point.cpu_seconds;
    first = ahead ? std::optional(first.value_or(point.elements)) : std::nullopt;
  }
  return first;
}

Sweep sweep(const std::string& program, const Array& data, const Contenders& engines,
            const std::stop_token& stop) {
  Sweep result{program};
  for (auto count = least_sweep_elements; count <= std::min(data.size(), most_sweep_elements);
       count *= 2) {
    const Program parsed("y = " + program, {.inputs = {{"x", data(Slice{.stop = count})}}});
    result.points.push_back(point_of(parsed["y"].astype(DType::float64), engines, stop));
    result.points.back().elements = count;
  }
  result.crossover = crossover(result.points, 0);
  result.crossover_with_startup = crossover(result.points, engines.gpu_startup_seconds);
  return result;
}

}  // namespace headrace::measure
