#include "bench.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <headrace/headrace.hpp>

#include "console.hpp"
#include "interrupt.hpp"
#include "json.hpp"
#include "table.hpp"

namespace headrace::command {
namespace {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json sweep_json(const Sweep& sweep) {
  auto points = Json::array();
  for (const auto& point : sweep.points) {
    points.push_back({{"elements", point.elements},
                      {"cpu_seconds", point.cpu_seconds},
                      {"gpu_seconds", or_null(point.gpu_seconds)},
                      {"auto_seconds", point.auto_seconds},
                      {"auto_device", point.auto_device}});
  }
  return {{"program", sweep.program},
          {"points", points},
          {"crossover", or_null(sweep.crossover)},
          {"crossover_with_startup", or_null(sweep.crossover_with_startup)}};
}

Json benchmark_json(const Benchmark& result) {
  auto throughputs = Json::array();
  for (const auto& row : result.throughputs) {
    throughputs.push_back({{"name", row.name},
                           {"ceiling", row.ceiling},
                           {"reached", row.reached},
                           {"joules_per_gb", or_null(row.joules_per_gb)}});
  }
  auto sweeps = Json::array();
  for (const auto& sweep : result.sweeps) sweeps.push_back(sweep_json(sweep));
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  return {{"bytes", result.bytes},
          {"threads", result.threads},
          {"folder", result.folder.string()},
          {"gpu", text_or_null(result.gpu)},
          {"gpu_startup_seconds", or_null(result.gpu_startup_seconds)},
          {"meters", result.meters},
          {"throughputs", throughputs},
          {"sweeps", sweeps},
          {"rates_file", text_or_null(result.rates_file.string())},
          {"warnings", result.warnings}};
}

std::string power_text(std::int64_t count) {
  return fmt::format("2^{}", std::countr_zero(static_cast<std::uint64_t>(count)));
}

void print_sweep(const Sweep& sweep, bool has_gpu) {
  const auto milliseconds = [](std::optional<double> seconds) {
    return seconds ? fmt::format("{:9.3f}", *seconds * 1e3) : fmt::format("{:>9}", "-");
  };
  fmt::print("\n{}, of float32 in memory\n", sweep.program);
  std::vector<Row> rows{{{"elements", "   CPU ms", "   GPU ms", "  auto ms", "auto takes"}}};
  for (const auto& point : sweep.points) {
    rows.push_back(
        {{power_text(point.elements), milliseconds(point.cpu_seconds),
          milliseconds(point.gpu_seconds), milliseconds(point.auto_seconds), point.auto_device}});
  }
  print_table(rows);
  const auto from = [](std::optional<std::int64_t> count) {
    return count ? "from " + power_text(*count) : "nowhere here";
  };
  if (has_gpu) {
    fmt::print("Crossover: a running GPU leads {}, and one that must start {}.\n",
               from(sweep.crossover), from(sweep.crossover_with_startup));
  }
}

void print_benchmark(const Benchmark& result) {
  fmt::print("{} in {}, {} thread{}{}\n\n", format_bytes(result.bytes),
             printable(result.folder.string()), result.threads, result.threads == 1 ? "" : "s",
             result.gpu_startup_seconds
                 ? fmt::format(", and {}, which starts and stops in {:.2f} s", result.gpu,
                               *result.gpu_startup_seconds)
                 : "");
  std::vector<Row> rows{
      {{"GB/s, decoded", "ceiling", "reached", "share",
        result.meters.empty() ? "J/GB (no meter)"
                              : fmt::format("J/GB ({})", fmt::join(result.meters, ", "))}}};
  for (const auto& row : result.throughputs) {
    rows.push_back({{row.name, fmt::format("{:7.2f}", row.ceiling / 1e9),
                     fmt::format("{:7.2f}", row.reached / 1e9),
                     fmt::format("{:4.0f}%", 100 * row.reached / row.ceiling),
                     row.joules_per_gb ? fmt::format("{:.2f}", *row.joules_per_gb) : "-"}});
  }
  print_table(rows);
  for (const auto& sweep : result.sweeps) print_sweep(sweep, !result.gpu.empty());
  if (!result.rates_file.empty())
    fmt::print("\nauto now uses these rates, from {}\n", printable(result.rates_file.string()));
}

Benchmark bench_with_progress(BenchOptions options) {
  Console line;
  options.on_step = [&](const std::string& step) { line.show("measuring: " + step); };
  const Interrupt interrupt;
  options.stop = interrupt.token();
  return interrupt.during([&] { return bench(options); });
}

}  // namespace

void run_bench(const BenchRequest& request) {
  const auto result = bench_with_progress(request.options);
  for (const auto& warning : result.warnings)
    fmt::print(stderr, "headrace: warning: {}\n", warning);
  request.json ? print_json(benchmark_json(result)) : print_benchmark(result);
}

}  // namespace headrace::command
