#include "core/calendar.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <tuple>

#include "core/errors.hpp"

namespace headrace {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t minute = 60 * second;
constexpr std::int64_t hour = 60 * minute;
constexpr std::int64_t day = 24 * hour;

struct Date {
  int year = 0;
  int month = 1;
  int day = 1;
};

/// Years are counted from March here, so that a leap day is the last of its year.
std::optional<std::int64_t> day_number(Date date, std::string_view calendar) {
  if (calendar == "360_day") return 360L * date.year + 30 * date.month + date.day;
  const std::int64_t years = date.year + 400 - (date.month < 3 ? 1 : 0);
  const auto days = 365 * years + (153 * ((date.month + 9) % 12) + 2) / 5 + date.day;
  if (calendar == "noleap") return days;
  if (calendar == "all_leap") return days + years;
  const bool reformed = std::tie(date.year, date.month, date.day) >= std::tuple(1582, 10, 15);
  if (calendar == "julian" || (calendar == "standard" && !reformed)) return days + years / 4;
  if (calendar != "standard" && calendar != "proleptic_gregorian") return std::nullopt;
  // With the 5, the day after the Julian 4 October 1582 is the Gregorian 15th.
  return days + years / 4 - years / 100 + years / 400 + 5;
}

std::optional<std::int64_t> unit_length(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 8> units{
      {{" weeks week ", 7 * day},
       {" days day d ", day},
       {" hours hour hrs hr h ", hour},
       {" minutes minute mins min ", minute},
       {" seconds second secs sec s ", second},
       {" milliseconds millisecond msec ms ", 1'000'000},
       {" microseconds microsecond usec us ", 1000},
       {" nanoseconds nanosecond ns ", 1}}};
  for (const auto& [names, length] : units) {
    if (names.find(fmt::format(" {} ", name)) != std::string_view::npos) return length;
  }
  return std::nullopt;
}

/// Takes text from the front if it matches. `format` is scanf's, and ends in %n.
template <class... Fields>
bool take(const char*& text, const char* format, Fields&... fields) {
  int used = 0;
  std::sscanf(text, format, &fields..., &used);
  text += used;
  return used > 0;
}

/// The time of day less the zone's offset, if nothing else follows.
std::optional<std::int64_t> time_of_day(const char* text) {
  unsigned hours = 0;
  unsigned minutes = 0;
  unsigned seconds = 0;
  std::array<char, 10> digits{};
  take(text, "%*[ t]%n");
  if (*text != '+' && *text != '-' && take(text, "%2u%n", hours) && take(text, ":%2u%n", minutes) &&
      take(text, ":%2u%n", seconds)) {
    take(text, ".%9[0-9]%n", digits[0]);
  }
  const auto fraction = std::stoll(fmt::format("{:0<9}", digits.data()));
  auto time = hours * hour + minutes * minute + seconds * second + fraction;

  take(text, " %n");
  take(text, "z%n") || take(text, "utc%n") || take(text, "gmt%n");
  const int sign = take(text, " -%n") ? -1 : 1;
  take(text, " +%n");
  hours = minutes = 0;
  if (take(text, "%2u%n", hours)) take(text, ":%2u%n", minutes) || take(text, "%2u%n", minutes);
  time -= sign * (hours * hour + minutes * minute);
  take(text, " %n");
  return *text == '\0' ? std::optional(time) : std::nullopt;
}

}  // namespace

std::string calendar_name(std::string_view name) {
  auto lower = lower_case(name);
  if (lower.empty() || lower == "gregorian") return "standard";
  if (lower == "365_day") return "noleap";
  return lower == "366_day" ? "all_leap" : lower;
}

std::optional<TimeUnits> parse_time_units(std::string_view units, std::string_view calendar) {
  const auto lower = lower_case(units);
  const char* text = lower.c_str();
  std::array<char, 16> name{};
  Date date;
  if (!take(text, " %15[a-z] since %5d%n", name[0], date.year)) return std::nullopt;
  if (take(text, "-%2d%n", date.month)) take(text, "-%2d%n", date.day);
  if (date.year < 0 || date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31)
    return std::nullopt;
  auto unit = unit_length(name.data());
  if (std::string_view(name.data()).starts_with("month") && calendar_name(calendar) == "360_day")
    unit = 30 * day;
  const auto days = day_number(date, calendar_name(calendar));
  const auto time = time_of_day(text);
  if (!unit || !days || !time) return std::nullopt;
  return TimeUnits{*unit, __int128_t{*days} * day + *time};
}

}  // namespace headrace
