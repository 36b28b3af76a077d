// Time and energy of a piece of work that can be repeated.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

namespace headrace::measure {

/// Gives the joules that have been used so far.
using Meter = std::function<double()>;

/// Of all CPU packages, or empty if the system has no RAPL that this user may read.
Meter cpu_meter(const std::filesystem::path& powercap = "/sys/class/powercap");

struct Measurement {
  double seconds = 0;              ///< Of the fastest run.
  std::optional<double> joules{};  ///< Of an average one.
};

/// `run` returns its own seconds, and `prepare` comes before each. Meters count in steps of up to a
/// tenth of a second, so with any it goes on for several of those.
Measurement repeatedly(const std::function<double()>& run, const std::vector<Meter>& meters = {},
                       const std::function<void()>& prepare = {});

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace headrace::measure
