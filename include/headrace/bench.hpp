// Measuring a machine: its ceilings, how near the engine comes to them, and where a GPU pays.
#pragma once

#include <headrace/engine.hpp>

#pragma GCC visibility push(default)
namespace headrace {

struct BenchOptions {
  /// Its `scratch` is the folder whose disk is measured. With "auto", a GPU is measured if one can
  /// be used.
  EngineOptions engine{};
  /// Of the test data: at least 1 MiB, and by default 2 GiB, or less if memory is short.
  std::uint64_t bytes = 0;
  /// Called with the name of each measurement as it begins.
  std::function<void(const std::string&)> on_step{};
  std::stop_token stop{};
};

/// One way of moving data, in decoded bytes a second.
struct Throughput {
  std::string name;
  double ceiling = 0;  ///< Of a bare loop that does nothing else.
  double reached = 0;  ///< By a whole program, after start-up.
  /// Of that program, as far as this machine has meters.
  std::optional<double> joules_per_gb{};
};

/// One program over float32 arrays in host memory, with engines that have run it before.
struct Sweep {
  struct Point {
    std::int64_t elements = 0;
    double cpu_seconds = 0;
    std::optional<double> gpu_seconds{};
    double auto_seconds = 0;
    std::string auto_device{};
  };

  std::string program;
  std::vector<Point> points{};
  /// The size from which on the GPU is faster, without and with its start-up.
  std::optional<std::int64_t> crossover{};
  std::optional<std::int64_t> crossover_with_startup{};
};

struct Benchmark {
  std::uint64_t bytes = 0;
  int threads = 0;
  std::filesystem::path folder;
  std::string gpu;  ///< Such as "cuda:0", or empty.
  std::optional<double> gpu_startup_seconds;
  std::vector<std::string> meters;  ///< "RAPL" for the CPU, and "NVML" for the GPU.
  std::vector<Throughput> throughputs;
  std::vector<Sweep> sweeps;
  /// Where the rates were stored, which "auto" uses in engines made from now on. It may be empty.
  std::filesystem::path rates_file;
  std::vector<std::string> warnings;
};

/// It takes about a minute, and twice `bytes` of disk space, which it gives back.
Benchmark bench(const BenchOptions& options = {});

}  // namespace headrace
#pragma GCC visibility pop
