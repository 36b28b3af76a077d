// The dates that the numbers of a time coordinate stand for.
#pragma once

#include <span>
#include <vector>

#include "core/cf/calendar.hpp"
#include "core/cf/time_units.hpp"

namespace headrace {

/// Nanoseconds since the start of the day that `day_number` gives 0.
using Moment = __int128_t;

class TimeScale {
 public:
  /// These are the attributes. Throws InputError.
  TimeScale(std::string_view units, std::string_view calendar);

  /// To the nearest microsecond, so that a hair before midnight is midnight. Nothing for NaN, or
  /// for what is further off than any calendar reaches.
  std::optional<Moment> moment_of(long double time) const;
  long double time_of(Moment moment) const;

  /// Months are counted from January of the year 0. Throws ProgramError if there is none such.
  Moment start_of_month(std::int64_t month) const;
  std::int64_t month_of(Moment moment) const;
  /// From 0 for Monday. Throws ProgramError for a calendar that has no weeks.
  std::int64_t weekday_of(Moment moment) const;

  /// All that a date such as "1991", "1991-06" or "1991-06-21T12:00" covers.
  struct Period {
    Moment start = 0;
    Moment end = 0;  ///< It is not included.
    bool names_a_day = false;
  };
  /// Throws ProgramError.
  Period period_of(std::string_view date) const;

  /// In ISO 8601, with as much of the time of day as any of them needs.
  std::vector<std::string> texts(std::span<const long double> times) const;

 private:
  std::string calendar_;
  TimeUnits units_;
};

/// It rounds towards the earlier.
inline Moment floor_to(Moment moment, Moment step) {
  return moment - (moment % step + step) % step;
}

}  // namespace headrace
