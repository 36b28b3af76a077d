#include "core/cf/time_scale.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/errors.hpp"

namespace headrace {
namespace {

constexpr Moment one_microsecond = 1000;
constexpr Moment one_second = 1'000'000'000;
constexpr Moment one_minute = 60 * one_second;
constexpr Moment one_hour = 60 * one_minute;
constexpr Moment one_day = TimeUnits::day;

std::int64_t day_of(Moment moment) {
  return static_cast<std::int64_t>(floor_to(moment, one_day) / one_day);
}

/// Its year, month, day, hour, minute and second, as far as it has them. Empty if it is no date.
std::vector<std::int64_t> fields_of(std::string_view date) {
  constexpr std::array<std::string_view, 6> before{"", "-", "-", "Tt ", ":", ":"};
  std::vector<std::int64_t> fields;
  if (date.ends_with('Z')) date.remove_suffix(1);
  while (!date.empty()) {
    if (!fields.empty()) {
      if (fields.size() == before.size() || before.at(fields.size()).find(date[0]) == date.npos)
        return {};
      date.remove_prefix(1);
    }
    const auto [end, error] =
        std::from_chars(date.data(), date.data() + date.size(), fields.emplace_back());
    // Eight digits in a row are rather a day than a year.
    if (error != std::errc() || end - date.data() > 6 || (fields.size() > 1 && date[0] == '-'))
      return {};
    date.remove_prefix(end - date.data());
  }
  return fields;
}

}  // namespace

TimeScale::TimeScale(std::string_view units, std::string_view calendar)
    : calendar_(calendar_name(calendar)), units_(parse_time_units(units, calendar_)) {}

std::optional<Moment> TimeScale::moment_of(long double time) const {
  const auto microseconds = std::round(time * units_.unit / one_microsecond);
  if (!(std::abs(microseconds) < 1e22L)) return std::nullopt;
  return units_.epoch + static_cast<Moment>(microseconds) * one_microsecond;
}

long double TimeScale::time_of(Moment moment) const {
  return static_cast<long double>(moment - units_.epoch) / units_.unit;
}

Moment TimeScale::start_of_month(std::int64_t month) const {
  const auto january = static_cast<std::int64_t>(floor_to(month, 12));
  const auto number = day_number({january / 12, month - january + 1, 1}, calendar_);
  if (!number) fail<ProgramError>("the calendar {} has no year {}", calendar_, january / 12);
  return *number * one_day;
}

std::int64_t TimeScale::month_of(Moment moment) const {
  const auto date = date_of(day_of(moment), calendar_);
  return 12 * date.year + date.month - 1;
}

std::int64_t TimeScale::weekday_of(Moment moment) const {
  if (!count_alike(calendar_, "standard"))
    fail<ProgramError>("the calendar {} has no weeks; write '7D'", calendar_);
  const auto days = day_of(moment) - day_number({2000, 1, 3}, "standard").value();
  return (days % 7 + 7) % 7;
}

TimeScale::Period TimeScale::period_of(std::string_view date) const {
  auto fields = fields_of(date);
  const auto count = fields.size();
  if (count == 0) {
    fail<ProgramError>(
        "'{}' is no date; write one as '1991', '1991-06', '1991-06-21' or '1991-06-21T12:00'",
        printable(date));
  }
  if (count < 3) fields.resize(3, 1);
  fields.resize(6, 0);
  const auto day = day_number({fields[0], fields[1], fields[2]}, calendar_);
  if (!day || fields[3] > 23 || fields[4] > 59 || fields[5] > 59)
    fail<ProgramError>("the calendar {} has no date '{}'", calendar_, printable(date));
  const auto start =
      *day * one_day + fields[3] * one_hour + fields[4] * one_minute + fields[5] * one_second;
  if (count < 3) return {start, start_of_month(month_of(start) + (count == 1 ? 12 : 1))};
  constexpr std::array lengths{one_day, one_hour, one_minute, one_second};
  return {start, start + lengths.at(count - 3), true};
}

std::vector<std::string> TimeScale::texts(std::span<const long double> times) const {
  const auto all_are_whole = [&](Moment step) {
    return std::ranges::all_of(times,
                               [&](auto time) { return moment_of(time).value_or(0) % step == 0; });
  };
  const bool has_hours = !all_are_whole(one_day);
  const bool has_fractions = !all_are_whole(one_second);
  std::vector<std::string> all;
  for (const auto time : times) {
    const auto moment = moment_of(time);
    auto& text = all.emplace_back("NaT");
    if (!moment) continue;
    const auto date = date_of(day_of(*moment), calendar_);
    const auto part = [&](Moment whole, Moment step) {
      return static_cast<std::int64_t>((*moment - floor_to(*moment, whole)) / step);
    };
    text = fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
    if (has_hours)
      text += fmt::format("T{:02}:{:02}:{:02}", part(one_day, one_hour), part(one_hour, one_minute),
                          part(one_minute, one_second));
    if (has_fractions) text += fmt::format(".{:06}", part(one_second, one_microsecond));
  }
  return all;
}

}  // namespace headrace
