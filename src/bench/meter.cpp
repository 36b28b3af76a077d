#include "bench/meter.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

namespace headrace::measure {
namespace {

namespace fs = std::filesystem;

constexpr double least_metered_seconds = 0.5;

/// A counter of microjoules that wraps around.
struct Package {
  fs::path counter;
  double range = 0;
  double last = 0;
};

template <class T>
std::optional<T> first_word(const fs::path& path) {
  T word{};
  return std::ifstream(path) >> word ? std::optional(word) : std::nullopt;
}

double joules_on(const std::vector<Meter>& meters) {
  double total = 0;
  for (const auto& meter : meters) total += meter();
  return total;
}

}  // namespace

Meter cpu_meter(const fs::path& powercap) {
  std::vector<Package> packages;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(powercap, absent)) {
    const auto& zone = entry.path();
    // Other zones are parts of a package, or count it again.
    if (!zone.filename().string().starts_with("intel-rapl:") ||
        !first_word<std::string>(zone / "name").value_or("").starts_with("package"))
      continue;
    const auto [range, now] = std::pair(first_word<double>(zone / "max_energy_range_uj"),
                                        first_word<double>(zone / "energy_uj"));
    if (range && now) packages.push_back({zone / "energy_uj", *range, *now});
  }
  if (packages.empty()) return {};
  return [packages, total = 0.0]() mutable {
    for (auto& [counter, range, last] : packages) {
      const double now = first_word<double>(counter).value_or(last);
      total += now - last + (now < last ? range : 0);
      last = now;
    }
    return total / 1e6;
  };
}

Measurement repeatedly(const std::function<double()>& run, const std::vector<Meter>& meters,
                       const std::function<void()>& prepare) {
  Measurement result{INFINITY};
  double spent = 0;
  double joules = 0;
  int runs = 0;
  for (; runs < (spent < 1 ? 3 : 2) || (!meters.empty() && spent < least_metered_seconds); ++runs) {
    if (prepare) prepare();
    joules -= joules_on(meters);
    spent += seconds_of([&] { result.seconds = std::min(result.seconds, run()); });
    joules += joules_on(meters);
  }
  if (!meters.empty()) result.joules = joules / runs;
  return result;
}

}  // namespace headrace::measure
