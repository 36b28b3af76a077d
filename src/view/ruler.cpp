#include "view/ruler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace headrace::plotting {
namespace {

using Marks = std::vector<std::pair<double, std::string>>;

/// Multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart.
Marks round_numbers(double low, double high, int count, double least_step) {
  const double rough = std::clamp(std::max(high / count - low / count, least_step), 1e-307, 1e308);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough > 7 * power     ? 10
                               : rough > 3.2 * power ? 5
                               : rough > 1.4 * power ? 2
                                                     : 1);
  const double largest = std::max({std::abs(low), std::abs(high), step});
  const int digits = std::clamp(
      static_cast<int>(std::floor(std::log10(largest)) - std::floor(std::log10(step))) + 1, 6, 17);
  Marks numbers;
  for (int i = 0; i <= 2 * count; ++i) {
    const double value = (std::ceil(low / step - 1e-9) + i) * step + 0.0;
    if (!(value - 1e-9 * step <= high)) break;
    numbers.emplace_back(value, fmt::format("{:.{}g}", value, digits));
  }
  return numbers;
}

/// Between two powers of ten.
Marks round_powers(double low, double high, int count) {
  Marks marks;
  for (const auto& power : round_numbers(std::floor(low), high, count, 1)) {
    for (const double times : {1, 2, 5}) {
      const double value = times * std::pow(10, power.first);
      if ((times == 1 || 2 * (high - low) < count) && std::log10(value) >= low &&
          std::log10(value) <= high)
        marks.emplace_back(value, fmt::format("{:g}", value));
    }
  }
  return marks;
}

/// The first of these steps that is long enough, or else 1, 2 or 5 times a power of ten of `unit`.
std::int64_t round_step(double rough, std::initializer_list<std::int64_t> steps,
                        std::int64_t unit) {
  for (const auto step : steps) {
    if (static_cast<double>(step) >= rough) return step;
  }
  for (;; unit *= 10) {
    for (const auto times : {1, 2, 5}) {
      if (static_cast<double>(times * unit) >= rough) return times * unit;
    }
  }
}

/// Whole years, months, days, hours and so on, with no more digits than those need.
Marks round_dates(const TimeScale& scale, Moment low, Moment high, int count) {
  constexpr std::int64_t second = 1'000'000'000;
  constexpr double day = 86400;
  const double seconds = static_cast<double>(high - low) / second / count * 0.8;
  std::vector<long double> times;
  std::size_t spare = 0;
  if (seconds > 15 * day) {
    const auto step = round_step(seconds / (30.4 * day), {1, 2, 3, 6}, 12);
    const auto first = static_cast<std::int64_t>(floor_to(scale.month_of(low), step));
    for (auto month = first; month <= scale.month_of(high); month += step) {
      // Some calendars have no year 0.
      if (month >= 12 && scale.start_of_month(month) >= low)
        times.push_back(scale.time_of(scale.start_of_month(month)));
    }
    spare = std::string_view(step < 12 ? "-01" : "-01-01").size();
  } else {
    const auto whole = round_step(
        seconds,
        {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200},
        86400);
    const auto step = seconds > 0.5 ? whole * second : round_step(seconds * second, {}, 1000);
    for (auto moment = floor_to(low + step - 1, step); moment <= high; moment += step)
      times.push_back(scale.time_of(moment));
    if (step >= 60 * second && step < 86400 * second) spare = std::string_view(":00").size();
  }
  Marks marks;
  for (auto& text : scale.texts(times)) {
    const bool lacks_its_hours = seconds <= 15 * day && text.find('T') == std::string::npos;
    std::ranges::replace(text, 'T', ' ');
    marks.emplace_back(times[marks.size()],
                       text.substr(0, text.size() - (lacks_its_hours ? 0 : spare)));
  }
  return marks;
}

Marks marks_of(const Ruler& ruler, int count) {
  const auto [low, high] = std::minmax(ruler.start, ruler.end);
  if (ruler.is_logarithmic)
    return high - low < 1 ? round_numbers(std::pow(10, low), std::pow(10, high), count, 0)
                          : round_powers(low, high, count);
  const auto from = ruler.dates ? ruler.dates->moment_of(low) : std::nullopt;
  const auto to = ruler.dates ? ruler.dates->moment_of(high) : std::nullopt;
  if (auto dates = from && to ? round_dates(*ruler.dates, *from, *to, count) : Marks();
      !dates.empty())
    return dates;
  return round_numbers(low, high, count, ruler.counts_indices ? 1 : 0);
}

}  // namespace

double Ruler::placed(double value) const {
  return !is_logarithmic ? value : value > 0 ? std::log10(value) : std::nan("");
}

// Halves cannot overflow.
double Ruler::share_of(double value) const {
  return std::clamp((placed(value) / 2 - start / 2) / (end / 2 - start / 2), 0.0, 1.0);
}

std::vector<Tick> Ruler::ticks(int count) const {
  std::vector<Tick> all;
  for (auto& [value, text] : marks_of(*this, std::max(count, 2))) {
    if (const double share = share_of(value); !std::isnan(share))
      all.push_back({share, std::move(text)});
  }
  std::ranges::sort(all, {}, &Tick::share);
  return all;
}

}  // namespace headrace::plotting
