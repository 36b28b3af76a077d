// The six calendars of the CF conventions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace headrace {

/// The one spelling of a calendar that has several: "standard" for "Gregorian" and for "".
std::string calendar_name(std::string_view name);

// These take that spelling.
bool is_calendar(std::string_view calendar);
/// Whether a day has the same number in both, as it has in those that follow the real sun.
bool count_alike(std::string_view calendar, std::string_view other);

struct Date {
  std::int64_t year = 1;
  std::int64_t month = 1;
  std::int64_t day = 1;
};
/// Consecutive days have consecutive numbers. Nothing if the calendar has no such day.
std::optional<std::int64_t> day_number(Date date, std::string_view calendar);
/// The reverse, for a number of less than 2^40 in size.
Date date_of(std::int64_t number, std::string_view calendar);

}  // namespace headrace
