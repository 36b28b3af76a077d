#include "core/cf/calendar.hpp"

#include <tuple>

#include "core/errors.hpp"

namespace headrace {
namespace {

bool follows_the_sun(std::string_view calendar) {
  return calendar == "standard" || calendar == "proleptic_gregorian" || calendar == "julian";
}

std::int64_t floored(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

/// Years are counted from March here, so that a leap day is the last of its year. A month may be
/// the thirteenth, and the year before 1 is 0.
std::int64_t count_days(Date date, std::string_view calendar) {
  if (calendar == "360_day") return 360 * date.year + 30 * date.month + date.day;
  const auto years = date.year + 400 - (date.month < 3 ? 1 : 0);
  const auto days = 365 * years + (153 * ((date.month + 9) % 12) + 2) / 5 + date.day;
  if (calendar == "noleap") return days;
  if (calendar == "all_leap") return days + years;
  if (calendar == "julian") return days + floored(years, 4);
  // With the 5, the day after the Julian 4 October 1582 is the Gregorian 15th.
  return days + floored(years, 4) - floored(years, 100) + floored(years, 400) + 5;
}

}  // namespace

std::string calendar_name(std::string_view name) {
  auto lower = lower_case(name);
  if (lower.empty() || lower == "gregorian") return "standard";
  if (lower == "365_day") return "noleap";
  return lower == "366_day" ? "all_leap" : lower;
}

bool is_calendar(std::string_view calendar) {
  return follows_the_sun(calendar) || calendar == "noleap" || calendar == "all_leap" ||
         calendar == "360_day";
}

bool count_alike(std::string_view calendar, std::string_view other) {
  return calendar == other || (follows_the_sun(calendar) && follows_the_sun(other));
}

std::optional<std::int64_t> day_number(Date date, std::string_view calendar) {
  if (date.month < 1 || date.month > 12 || date.day < 1) return std::nullopt;
  if (calendar == "standard") {
    const auto when = std::tie(date.year, date.month, date.day);
    if (when > std::tuple(1582, 10, 4) && when < std::tuple(1582, 10, 15)) return std::nullopt;
    calendar = when < std::tuple(1582, 10, 15) ? "julian" : "proleptic_gregorian";
  }
  if (calendar == "julian" && date.year == 0) return std::nullopt;
  if (calendar == "julian" && date.year < 0) ++date.year;
  const auto number = count_days(date, calendar);
  if (number >= count_days({date.year, date.month + 1, 1}, calendar)) return std::nullopt;
  return number;
}

Date date_of(std::int64_t number, std::string_view calendar) {
  if (calendar == "standard")
    calendar = number < count_days({1582, 10, 15}, calendar) ? "julian" : "proleptic_gregorian";
  Date date{};
  // No year has more days than this, so each step stops short of the right one.
  while (const auto years = floored(number - count_days(date, calendar), 366)) date.year += years;
  while (count_days({date.year + 1, 1, 1}, calendar) <= number) ++date.year;
  while (date.month < 12 && count_days({date.year, date.month + 1, 1}, calendar) <= number)
    ++date.month;
  date.day += number - count_days(date, calendar);
  if (calendar == "julian" && date.year < 1) --date.year;
  return date;
}

}  // namespace headrace
