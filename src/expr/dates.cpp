#include "expr/dates.hpp"

#include <numeric>

#include "core/calendar.hpp"
#include "core/errors.hpp"
#include "core/packing.hpp"
#include "expr/decode_cf.hpp"
#include "expr/labels.hpp"
#include "expr/stored.hpp"
#include "expr/term.hpp"

namespace headrace::expr {
namespace {

constexpr std::int64_t microsecond = 1000;
constexpr std::int64_t day_length = 86'400'000'000 * microsecond;
/// The numbers that core/calendar.cpp gives to 15 October 1582, and how far the Gregorian count is
/// ahead of its own formula.
constexpr std::int64_t reform_day = 365 * 1982 + 214 + 15 + 495 - 19 + 4 + 5;
constexpr std::int64_t gregorian_lead = 5;

/// Floats are rounded to microseconds first, so that a hair before midnight is midnight.
Term day_numbers(const Term& times, const TimeUnits& units) {
  const auto first_day = static_cast<std::int64_t>(units.epoch / day_length);
  const auto time_of_day = static_cast<std::int64_t>(units.epoch % day_length);
  if (is_inexact(times->dtype)) {
    const Term rounded =
        ufunc("rint", {times.as(DType::float64) * (static_cast<double>(units.unit) / microsecond)});
    return floor_divide(rounded.as(DType::int64) + time_of_day / microsecond,
                        day_length / microsecond) +
           first_day;
  }
  const auto tick = std::gcd(std::gcd(units.unit, day_length), time_of_day);
  return floor_divide(times.as(DType::int64) * (units.unit / tick) + time_of_day / tick,
                      day_length / tick) +
         first_day;
}

/// A calendar whose years run from March, so that a leap day is the last of its year. Its years are
/// numbered from 400 before the common era, as core/calendar.cpp numbers them.
struct Reckoning {
  std::int64_t days;  ///< In so many years.
  std::int64_t years;
  bool gregorian = false;

  Term start_of(const Term& year) const {
    const auto plain = floor_divide(year * days, years) + 1;
    return gregorian ? plain - floor_divide(year, 100) + floor_divide(year, 400) + gregorian_lead
                     : plain;
  }

  Term part_of(DatePart part, const Term& number) const {
    auto plain = number - 1;
    if (gregorian) {
      const auto centuries = floor_divide((plain - gregorian_lead) * 4 + 3, 146097);
      plain = plain - gregorian_lead + centuries - floor_divide(centuries, 4);
    }
    const auto year = floor_divide(plain * years + (years - 1), days);
    const auto since_march = number - start_of(year);
    const auto months = floor_divide(since_march * 5 + 2, 153);
    const auto in_next_year = (months >= 10).as(DType::int64);
    switch (part) {
      case DatePart::year: return year + in_next_year - 400;
      case DatePart::month: return months + 3 - in_next_year * 12;
      case DatePart::day: return since_march - floor_divide(months * 153 + 2, 5) + 1;
      default: return number - start_of(year + in_next_year - 1) - 305;
    }
  }
};

Term part_in(std::string_view calendar, DatePart part, const Term& number) {
  if (calendar == "360_day") {
    const auto days = number - 31;
    if (part == DatePart::year) return floor_divide(days, 360);
    return (part == DatePart::month ? floor_divide(days % 360, 30)
                                    : days % (part == DatePart::day ? 30 : 360)) +
           1;
  }
  if (calendar == "noleap" || calendar == "all_leap")
    return Reckoning{calendar == "noleap" ? 365 : 366, 1}.part_of(part, number);
  auto gregorian = Reckoning{1461, 4, true}.part_of(part, number);
  if (calendar == "proleptic_gregorian") return gregorian;
  auto julian = Reckoning{1461, 4}.part_of(part, number);
  if (part == DatePart::year) julian = julian - (julian < 1);  // These two have no year 0.
  if (calendar == "julian") return julian;
  // The rest of 1582 is still counted from the Julian New Year.
  return where(number < reform_day + (part == DatePart::dayofyear ? 78 : 0), julian, gregorian);
}

}  // namespace

NodePtr date_part(DatePart part, const NodePtr& times) {
  if (!times->labels || !times->labels->attributes)
    fail<ProgramError>(
        "a date needs the units of its times, which only an input or a view of one has");
  const Term decoded = stored_under(times) ? decode_cf(times) : times;
  const Packing packing(attributes_of(*NodePtr(decoded)), decoded->dtype);
  const auto units = parse_time_units(packing.units, packing.calendar);
  if (!units || is_complex(decoded->dtype)) {
    fail<InputError>(
        "the units '{}' in the calendar '{}' are not those of times, such as 'days since "
        "1970-01-01'",
        printable(packing.units), printable(packing.calendar));
  }
  const auto missing = is_inexact(decoded->dtype) ? ~Term(ufunc("isfinite", {decoded}))
                                                  : equal(decoded.as(DType::int64), INT64_MIN);
  return where(missing, -1, part_in(packing.calendar, part, day_numbers(decoded, *units)));
}

}  // namespace headrace::expr
