#include "functions/climate/periods.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/errors.hpp"

namespace headrace::fn {
namespace {

constexpr std::int64_t most_periods = 1 << 24;
constexpr Moment whole_day = TimeUnits::day;

struct Unit {
  std::string_view name;
  std::int64_t months = 0;
  Moment length = 0;    ///< If it is no months.
  bool by_end = false;  ///< Whether a period is known by its last day.
};

/// In lower case, with the older spellings too.
constexpr std::array<Unit, 18> period_units{{{"ys", 12},
                                             {"as", 12},
                                             {"ye", 12, 0, true},
                                             {"y", 12, 0, true},
                                             {"a", 12, 0, true},
                                             {"qs", 3},
                                             {"qe", 3, 0, true},
                                             {"q", 3, 0, true},
                                             {"ms", 1},
                                             {"me", 1, 0, true},
                                             {"m", 1, 0, true},
                                             {"w", 0, 7 * whole_day, true},
                                             {"d", 0, whole_day},
                                             {"h", 0, whole_day / 24},
                                             {"min", 0, whole_day / 1440},
                                             {"t", 0, whole_day / 1440},
                                             {"s", 0, whole_day / 86400},
                                             {"sec", 0, whole_day / 86400}}};

struct Frequency {
  explicit Frequency(std::string_view given) {
    auto text = given;
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), count).ptr -
                       text.data());
    const auto dash = std::min(text.find('-'), text.size());
    const auto* found =
        std::ranges::find(period_units, lower_case(text.substr(0, dash)), &Unit::name);
    // pandas takes "ms" for milliseconds.
    if (found == period_units.end() || count < 1 || count > 1'000'000 || text == "ms")
      refuse(given);
    unit = *found;
    const std::string_view anchors = unit.months > 1
                                         ? "jan feb mar apr may jun jul aug sep oct nov dec "
                                     : unit.name == "w" ? "mon tue wed thu fri sat sun "
                                                        : "";
    if (dash == text.size()) return;
    const auto at = anchors.find(lower_case(text.substr(dash + 1)) + ' ');
    if (at == anchors.npos || at % 4 != 0 || text.size() != dash + 4) refuse(given);
    anchor = static_cast<std::int64_t>(at / 4) + (unit.by_end ? 1 : 0);
  }

  [[noreturn]] static void refuse(std::string_view given) {
    fail<ProgramError>(
        "'{}' is no frequency; write YS, QS or MS for the starts of years, quarters or months, YE, "
        "QE or ME for their ends, or W, D, h, min or s, as in '6h', '5D' or 'QS-DEC'",
        printable(given));
  }

  std::int64_t count = 1;
  Unit unit{};
  std::int64_t anchor = 0;  ///< A month, or a day of the week, with which a period starts.
};

}  // namespace

Periods periods_of(const std::vector<std::optional<Moment>>& times, std::string_view frequency,
                   const TimeScale& scale) {
  const Frequency given(frequency);
  const auto& unit = given.unit;
  std::optional<Moment> earliest;
  for (const auto& time : times) {
    if (time) earliest = std::min(*time, earliest.value_or(*time));
  }
  Periods periods{std::vector<std::int64_t>(times.size(), -1), {}};
  if (!earliest) return periods;
  // Periods are even steps on a scale of either months or nanoseconds.
  const auto scaled = [&](Moment time) { return unit.months > 0 ? scale.month_of(time) : time; };
  const Moment one = unit.months > 0 ? unit.months : unit.length;
  const auto step = one * given.count;
  auto origin = floor_to(*earliest, whole_day);
  if (unit.months > 0) {
    origin = floor_to(scaled(*earliest) - given.anchor, one) + given.anchor;
  } else if (unit.by_end) {
    origin -= (scale.weekday_of(origin) - given.anchor + 7) % 7 * whole_day;
  } else {
    origin += floor_to(*earliest - origin, step);
  }
  // Then the first period ends as soon as it can.
  if (unit.by_end) origin += one - step;
  Moment count = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (const auto& time = times[i]) {
      const auto label = (scaled(*time) - origin) / step;
      periods.labels[i] = static_cast<std::int64_t>(label);
      count = std::max(count, label + 1);
    }
  }
  if (count > most_periods)
    fail<ProgramError>("the times span over {} periods of '{}'", most_periods,
                       printable(frequency));
  for (auto edge = origin; edge <= origin + count * step; edge += step)
    periods.edges.push_back(unit.months > 0 ? scale.start_of_month(static_cast<std::int64_t>(edge))
                                            : edge);
  for (std::size_t i = 1; i < periods.edges.size(); ++i)
    periods.times.push_back(unit.by_end ? periods.edges[i] - whole_day : periods.edges[i - 1]);
  return periods;
}

}  // namespace headrace::fn
