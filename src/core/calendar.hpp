// Times as the CF conventions write them: a count of units since a date, in one of six calendars.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace headrace {

/// The one spelling of a calendar that has several: "standard" for "Gregorian" and for "".
std::string calendar_name(std::string_view name);

/// In nanoseconds. Only the difference between two epochs of one calendar has a meaning.
struct TimeUnits {
  std::int64_t unit = 0;
  __int128_t epoch = 0;
};

/// From the likes of "hours since 1900-01-01 00:00:00 +01:00". Nothing if that is no time, if its
/// unit varies in length, as months do, or if the calendar is unknown.
std::optional<TimeUnits> parse_time_units(std::string_view units, std::string_view calendar);

}  // namespace headrace
