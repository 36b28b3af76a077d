#include "io/formats/csv/cells.hpp"

#include <cmath>

#include "core/cf/calendar.hpp"
#include "core/errors.hpp"
#include "ops/scalar.hpp"

namespace headrace::io::csv {
namespace {

/// A float keeps its point, so that a reader takes the column for floats.
std::string real_text(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  auto text = width(real_dtype(dtype)) < 8 ? fmt::format("{}", static_cast<float>(value))
                                           : fmt::format("{}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

}  // namespace

NumberCells::NumberCells(DType dtype, const Attributes& attributes)
    : dtype_(dtype), calendar_(calendar_name(text_of(attributes, "calendar"))) {
  try {
    if (is_time_units(text_of(attributes, "units")))
      units_ = parse_time_units(text_of(attributes, "units"), calendar_);
  } catch (const InputError&) {
    units_.reset();  // They stay numbers.
  }
}

bool NumberCells::append_date(std::string& line, long double count) const {
  constexpr std::int64_t second = 1'000'000'000;
  if (!units_ || !(std::abs(count * units_->unit) < 1e24L)) return false;
  // Floats are rounded to microseconds, so that a hair before midnight is midnight.
  const int grain = is_inexact(dtype_) ? 1000 : 1;
  const bool is_exact = !is_inexact(dtype_) && units_->unit == std::trunc(units_->unit);
  const auto time =
      units_->epoch +
      (is_exact ? static_cast<__int128_t>(count) * static_cast<__int128_t>(units_->unit)
                : static_cast<__int128_t>(std::rint(count * units_->unit / grain)) * grain);
  const auto of_day =
      static_cast<std::int64_t>((time % TimeUnits::day + TimeUnits::day) % TimeUnits::day);
  const auto date = date_of(static_cast<std::int64_t>((time - of_day) / TimeUnits::day), calendar_);
  const auto seconds = of_day / second;
  line += fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", date.year, date.month, date.day,
                      seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (of_day % second == 0) return true;
  line += fmt::format(".{:09}", of_day % second);
  line.erase(line.find_last_not_of('0') + 1);
  return true;
}

void NumberCells::append(std::string& line, const std::byte* item) const {
  const auto value = ops::decode(item, dtype_);
  if (const auto* whole = std::get_if<ops::Integer>(&value)) {
    if (!append_date(line, static_cast<long double>(*whole)))
      fmt::format_to(std::back_inserter(line), "{}", *whole);
  } else if (const auto* real = std::get_if<double>(&value)) {
    if (!append_date(line, *real)) line += real_text(*real, dtype_);
  } else if (const auto* truth = std::get_if<bool>(&value)) {
    line += *truth ? "True" : "False";
  } else {
    const auto number = ops::to_complex(value);
    const auto imaginary = real_text(number.imag(), dtype_);
    line += fmt::format("({}{}{}j)", real_text(number.real(), dtype_),
                        imaginary.starts_with('-') ? "" : "+", imaginary);
  }
}

}  // namespace headrace::io::csv
