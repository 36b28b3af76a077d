#include "functions/selection/dates.hpp"

#include <numeric>

#include <algorithm>
#include "core/cf/calendar.hpp"
#include "core/cf/packing.hpp"
#include "core/cf/time_units.hpp"
#include "core/errors.hpp"
#include "graph/decoding.hpp"
#include "graph/inputs.hpp"

namespace headrace::fn {
namespace {

constexpr std::int64_t microsecond = 1000;
constexpr std::int64_t day_length = TimeUnits::day;
/// The numbers that core/cf/calendar.cpp gives to 15 October 1582, and how far the Gregorian count
/// is ahead of its own formula.
constexpr std::int64_t reform_day = 365 * 1982 + 214 + 15 + 495 - 19 + 4 + 5;
constexpr std::int64_t gregorian_lead = 5;

/// It is known by its address.
const NodePtr& missing_date() {
  static const auto node = constant(ops::Integer{-1}, DType::int64);
  return node;
}

/// Of the days, or of other spans that divide a day. Floats are rounded to microseconds first, so
/// that a hair before midnight is midnight.
Term span_numbers(const Term& times, const TimeUnits& units, std::int64_t span) {
  const auto offset = static_cast<std::int64_t>((units.epoch % span + span) % span);
  const auto first = static_cast<std::int64_t>((units.epoch - offset) / span);
  const auto unit = units.unit < 0x1p63L ? static_cast<std::int64_t>(units.unit) : 0;
  // So many spans are a whole number of units.
  const auto spans = unit / std::gcd(unit, span);
  if (is_inexact(times->dtype) || unit != units.unit || spans > INT64_MAX / span - 1) {
    const auto microseconds =
        times.as(DType::float64) * static_cast<double>(units.unit / microsecond);
    const Term rounded = truncated(ufunc("rint", {microseconds}), DType::int64);
    return floor_divide(rounded + offset / microsecond, span / microsecond) + first;
  }
  const auto counts = times->dtype == DType::uint64 ? times : times.as(DType::int64);
  const auto period = span / std::gcd(unit, span);
  return floor_divide(counts, period).as(DType::int64) * spans +
         floor_divide((counts % period).as(DType::int64) * unit + offset, span) + first;
}

/// A calendar whose years run from March, so that a leap day is the last of its year. Its years are
/// numbered from 400 before the common era, as core/cf/calendar.cpp numbers them.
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
  const auto description = description_of(*times);
  if (!description)
    fail<ProgramError>(
        "a date needs the units of its times, which only an input or a view of one has");
  if (description->stored && !description->stored->source) require_usable(*times);
  const auto whole = whole_input(times);
  const auto calendar = calendar_name(text_of(description->attributes, "calendar"));
  const auto units = parse_time_units(text_of(description->attributes, "units"), calendar);
  if (is_complex(whole->dtype)) fail<InputError>("complex numbers are no times");
  const auto [values, missing] = exact_values(whole);
  const auto found = part == DatePart::hour
                         ? span_numbers(values, units, day_length / 24) % 24
                         : part_in(calendar, part, span_numbers(values, units, day_length));
  return same_selection_of(times, where(missing, missing_date(), found));
}

NodePtr without_missing_dates(const NodePtr& indices) {
  if (std::ranges::count(in_dependency_order({indices}), missing_date()) == 0) return indices;
  // An index depends on a missing time if it changes with the number that stands for one.
  const auto other = replaced({indices}, [](const NodePtr& node) -> NodePtr {
    if (node == missing_date()) return constant(ops::Integer{-2}, DType::int64);
    return node->is_fusible() ? nullptr : node;
  });
  const Term depends = ufunc("not_equal", {indices, other[0]});
  const auto alarm =
      with_hazard(where(depends, indices, 0),
                  hazard(Hazard::Kind::negative,
                         "an index comes from a time that is missing; leave those out, as with "
                         "where(month(time) > 0, ..., nan)"));
  return where(depends, alarm, indices);
}

}  // namespace headrace::fn
