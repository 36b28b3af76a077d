#include "core/cf/time_units.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/cf/calendar.hpp"
#include "core/errors.hpp"

namespace headrace {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t minute = 60 * second;
constexpr std::int64_t hour = 60 * minute;
constexpr long double whole_day = TimeUnits::day;

/// The text that is still to be read.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool take(std::string_view word) {
    const bool found = lower_case(rest_.substr(0, word.size())) == word;
    if (found) rest_.remove_prefix(word.size());
    return found;
  }
  std::string_view take_all(std::string_view letters) {
    const auto taken = rest_.substr(0, rest_.find_first_not_of(letters));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  bool spaces() { return !take_all(" \t\r\n").empty(); }
  std::string_view digits() { return take_all("0123456789"); }
  /// The last four bytes are those of the two Greek letters for micro.
  std::string_view word() {
    return take_all("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_\xb5\xbc\xce");
  }
  template <class T>
  bool number(T& value) {
    if (rest_.find_first_of("0123456789") > 2) return false;  // It would take "nan" of nanoseconds.
    if (rest_.starts_with('+')) rest_.remove_prefix(1);
    // For a long double, libstdc++ 12 reads on to the next null byte.
    const std::string text(rest_.substr(0, rest_.find_first_not_of("0123456789+-.eE")));
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
    rest_.remove_prefix(parsed.ptr - text.data());
    return parsed.ec == std::errc();
  }

 private:
  std::string_view rest_;
};

/// A number of nanoseconds, raised to a power.
struct Length {
  long double value = 1;
  int power = 0;
  int months = 0;  ///< How many it takes for its length, if that depends on the calendar.
};

bool lists(std::string_view list, std::string_view word) {
  return !word.empty() && list.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

/// A symbol counts by its letter case. A name does not, and may be a plural.
std::optional<Length> plain_unit(std::string_view word) {
  struct Row {
    std::string_view symbols;
    std::string_view names;
    Length length;
  };
  constexpr std::array<Row, 22> rows{{
      {" s ", " second sec ", {second, 1}},
      {"", " minute min ", {minute, 1}},
      {" h ", " hour hr ", {hour, 1}},
      {" d ", " day ", {whole_day, 1}},
      {"", " week ", {7 * whole_day, 1}},
      {"", " fortnight ", {14 * whole_day, 1}},
      {"", " month ", {30 * whole_day, 1, 1}},
      {" a ", " year yr ", {360 * whole_day, 1, 12}},
      {"", " common_year ", {365 * whole_day, 1}},
      {"", " leap_year ", {366 * whole_day, 1}},
      {"", " julian_year ", {365.25L * whole_day, 1}},
      {"", " gregorian_year ", {365.2425L * whole_day, 1}},
      {"", " tropical_year ", {3.15569259747e7L * second, 1}},
      {"", " sidereal_year ", {3.155815e7L * second, 1}},
      {"", " lunar_month ", {29.530589L * whole_day, 1}},
      {"", " sidereal_day ", {86164.09L * second, 1}},
      {"", " sidereal_hour ", {3590.17L * second, 1}},
      {"", " sidereal_minute ", {59.83617L * second, 1}},
      {"", " sidereal_second ", {0.9972696L * second, 1}},
      {"", " jiffy jiffies ", {0.01L * second, 1}},
      {"", " shake ", {10, 1}},
      {" Hz ", " hertz ", {1.0L / second, -1}},
  }};
  const auto name = lower_case(word);
  for (const auto& row : rows) {
    if (lists(row.symbols, word) || lists(row.names, name) ||
        (name.ends_with('s') && lists(row.names, name.substr(0, name.size() - 1))))
      return row.length;
  }
  return std::nullopt;
}

std::optional<Length> named_unit(std::string_view word) {
  struct Prefix {
    std::string_view name;
    std::string_view symbol;
    int power;
  };
  constexpr std::array<Prefix, 18> prefixes{{{"atto", "a", -18},
                                             {"femto", "f", -15},
                                             {"pico", "p", -12},
                                             {"nano", "n", -9},
                                             {"micro", "u", -6},
                                             {"micro", "\xb5", -6},
                                             {"micro", "\xce\xbc", -6},
                                             {"milli", "m", -3},
                                             {"centi", "c", -2},
                                             {"deci", "d", -1},
                                             {"deka", "da", 1},
                                             {"deca", "da", 1},
                                             {"hecto", "h", 2},
                                             {"kilo", "k", 3},
                                             {"mega", "M", 6},
                                             {"giga", "G", 9},
                                             {"tera", "T", 12},
                                             {"peta", "P", 15}}};
  if (const auto unit = plain_unit(word)) return unit;
  for (const auto& [name, symbol, power] : prefixes) {
    const auto length = lower_case(word).starts_with(name) ? name.size()
                        : word.starts_with(symbol)         ? symbol.size()
                                                           : word.size();
    if (auto unit = plain_unit(word.substr(length))) {
      unit->value *= std::pow(10.0L, power);
      return unit;
    }
  }
  // cftime takes "MS" and "H".
  const auto lower = lower_case(word);
  return lower != word ? named_unit(lower) : std::nullopt;
}

bool take_shift(Scanner& text) {
  auto after = text;
  if (!after.take("@") && !lists(" since after from ref ", lower_case(after.word()))) return false;
  text = after;
  return true;
}

std::optional<Length> product(Scanner& text, int depth);

/// A number, a unit or brackets, and then perhaps an exponent.
std::optional<Length> factor(Scanner& text, int depth) {
  if (long double value = 0; text.number(value)) return Length{value};
  std::optional<Length> base;
  if (text.take("(")) {
    base = depth < 8 ? product(text, depth + 1) : std::nullopt;
    if (!text.take(")")) return std::nullopt;
  } else {
    text.take("\xc2");  // It starts the micro sign.
    base = named_unit(text.word());
  }
  std::int8_t power = 1;
  const bool announced = text.take("^") || text.take("**");
  if (!text.number(power) && announced) return std::nullopt;
  if (!base || std::abs(base->power) > 100) return std::nullopt;
  return Length{std::pow(base->value, power), base->power * power, base->months};
}

/// Up to a closing bracket, or the word that brings in the date.
std::optional<Length> product(Scanner& text, int depth) {
  Length whole;
  for (int sign = 1, count = 0; count < 100; ++count) {
    text.spaces();
    const auto next = factor(text, depth);
    if (!next) break;
    whole = {sign > 0 ? whole.value * next->value : whole.value / next->value,
             whole.power + sign * next->power, std::max(whole.months, next->months)};
    text.spaces();
    if (auto after = text; take_shift(after) || text.rest().starts_with(')')) return whole;
    sign = text.take("/") || text.take("per ") ? -1 : 1;
    if (sign > 0) text.take("*") || text.take(".") || text.take("-") || text.take("\xc2\xb7");
  }
  return std::nullopt;
}

/// Leaves what follows the unit and its "since".
std::optional<Length> unit_of(Scanner& text) {
  const auto unit = product(text, 0);
  const bool is_time = unit && unit->power == 1 && std::isnormal(unit->value) && unit->value > 0;
  return is_time && take_shift(text) ? unit : std::nullopt;
}

/// -1 unless it has one to six digits.
std::int64_t value_of(std::string_view digits) {
  return digits.empty() || digits.size() > 6 ? -1 : std::stoll(std::string(digits));
}

/// 1970-1-1 or 19700101, of which the last parts may be left out.
std::optional<Date> read_date(Scanner& text) {
  const int sign = text.take("-") ? -1 : 1;
  text.take("+");
  auto digits = text.digits();
  Date date;
  if (text.take("-")) {
    date.month = value_of(text.digits());
    if (text.take("-")) date.day = value_of(text.digits());
  } else {
    if (digits.size() > 4) date.month = value_of(digits.substr(4, 2));
    if (digits.size() > 6) date.day = value_of(digits.substr(6));
    digits = digits.substr(0, 4);
  }
  date.year = sign * value_of(digits);
  return std::min({value_of(digits), date.month, date.day}) < 0 ? std::nullopt
                                                                : std::optional(date);
}

/// 6:30:15.5 or 063015.5, of which the last parts may be left out. The first `hour_digits` of the
/// second form are the hour. Nothing if a day has no such time.
std::optional<std::int64_t> read_clock(Scanner& text, std::size_t hour_digits) {
  const auto digits = text.digits();
  std::array<std::int64_t, 3> parts{value_of(digits), 0, 0};
  if (text.take(":")) {
    parts[1] = value_of(text.digits());
    if (text.take(":")) parts[2] = value_of(text.digits());
  } else if (digits.size() > hour_digits) {
    parts = {value_of(digits.substr(0, hour_digits)), value_of(digits.substr(hour_digits, 2)),
             digits.size() > hour_digits + 2 ? value_of(digits.substr(hour_digits + 2)) : 0};
  }
  const auto fraction = fmt::format("{:0<9.9}", text.take(".") ? text.digits() : "");
  if (std::ranges::min(parts) < 0 || parts[0] > 23 || parts[1] > 59 || parts[2] > 59)
    return std::nullopt;
  return parts[0] * hour + parts[1] * minute + parts[2] * second + std::stoll(fraction);
}

/// The time of day in UTC, if nothing else follows.
std::optional<std::int64_t> read_time(Scanner& text) {
  const auto at_digit = [&] { return !Scanner(text).digits().empty(); };
  text.take("t") || text.take("_");  // WRF writes the second.
  text.spaces();
  const auto time = at_digit() ? read_clock(text, 2) : 0;
  text.spaces();
  text.take("z") || text.take("utc") || text.take("gmt");
  text.spaces();
  const int sign = text.take("-") ? -1 : 1;
  text.take("+");
  // The zone -600 is six hours behind.
  const auto zone = at_digit() ? read_clock(text, Scanner(text).digits().size() == 3 ? 1 : 2) : 0;
  text.spaces();
  return time && zone && text.rest().empty() ? std::optional(*time - sign * *zone) : std::nullopt;
}

}  // namespace

bool is_time_units(std::string_view units) {
  Scanner text(units);
  return unit_of(text).has_value();
}

bool counts_months(std::string_view units) {
  Scanner text(units);
  return unit_of(text).value_or(Length()).months > 0;
}

TimeUnits parse_time_units(std::string_view units, std::string_view calendar) {
  Scanner text(units);
  const auto unit = unit_of(text);
  const auto subject = fmt::format("the units '{}'", printable(units));
  if (!unit)
    fail<InputError>("{} are not those of times, such as 'days since 1970-01-01'", subject);
  if (!is_calendar(calendar))
    fail<InputError>("{} are in the calendar '{}', which is unknown", subject, printable(calendar));
  if (unit->months > 0 && calendar != "360_day")
    fail<InputError>("{} count {}, whose length varies in the {} calendar", subject,
                     unit->months == 1 ? "months" : "years", calendar);
  text.spaces();
  const auto date = read_date(text);
  const auto days = date ? day_number(*date, calendar) : std::nullopt;
  const auto time = read_time(text);
  if (!days || !time)
    fail<InputError>("{} start at no date and time of the {} calendar", subject, calendar);
  const auto whole = std::round(unit->value);
  return {std::abs(whole - unit->value) <= 1e-18L * unit->value ? whole : unit->value,
          __int128_t{*days} * TimeUnits::day + *time};
}

}  // namespace headrace
