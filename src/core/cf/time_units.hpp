// Times as the CF conventions write them: "hours since 1900-01-01 00:00:00 +01:00". The grammar is
// that of UDUNITS-2, with the further spellings that cftime takes.
#pragma once

#include <cstdint>
#include <string_view>

namespace headrace {

/// In nanoseconds. Only the difference between two epochs of one calendar has a meaning.
struct TimeUnits {
  static constexpr std::int64_t day = 86'400'000'000'000;

  long double unit = 1;  ///< It is exact if it is whole.
  __int128_t epoch = 0;
};

/// Whether they count some length of time from something, be that a date or not.
bool is_time_units(std::string_view units);

/// Whether that is a month or a year, whose length depends on the calendar.
bool counts_months(std::string_view units);

/// `calendar` is from `calendar_name`. Throws InputError with the cause, such as a date that does
/// not exist, or a unit whose length varies, as that of months does.
TimeUnits parse_time_units(std::string_view units, std::string_view calendar);

}  // namespace headrace
