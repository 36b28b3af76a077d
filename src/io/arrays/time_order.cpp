#include "io/arrays/time_order.hpp"

#include <algorithm>
#include <cmath>

#include "core/cf/calendar.hpp"
#include "core/cf/time_units.hpp"
#include "core/errors.hpp"
#include "io/arrays/mosaic.hpp"
#include "io/chunked/convert.hpp"

namespace headrace::io {
namespace {

template <class T>
std::vector<long double> read_as(const Stored& stored, DType dtype) {
  const auto count = element_count(stored.shape);
  const auto all = solid_lattice(stored.shape);
  const auto source = make_mosaic({.dtype = dtype, .shape = stored.shape, .label = stored.label},
                                  {{stored.source, all, all}});
  std::vector<T> values(count * width(dtype) / sizeof(T));
  std::vector<std::byte> spare(source->layout().spare_bytes);
  source->read({{dense_part(Box::whole(stored.shape))}, count},
               reinterpret_cast<std::byte*>(values.data()), spare, Route::cached);
  return {values.begin(), values.end()};
}

/// The earliest and the latest of a file's times.
struct Period {
  long double first = INFINITY;
  long double last = -INFINITY;
  bool rises = false;
  bool falls = false;
  std::size_t part = 0;
};

/// In its own units.
Period period_of(const Stored& times) {
  const auto packing = times.packing();
  const auto range = std::ldexp(1.0L, static_cast<int>(8 * width(packing.stored)));
  Period period;
  for (auto time : numbers_of(times)) {
    if (packing.reinterpreted != packing.stored && (time < 0 || time >= range / 2))
      time += time < 0 ? range : -range;
    if (!std::isfinite(time) || time == INT64_MIN || std::ranges::count(packing.missing, time) != 0)
      continue;
    time = time * packing.scale + packing.offset;
    period.rises |= time > period.first;
    period.falls |= time < period.last;
    period.first = std::min(period.first, time);
    period.last = std::max(period.last, time);
  }
  return period;
}

std::vector<TimeUnits> units_of(const std::vector<StoredPtr>& times) {
  const auto in = [&](std::string_view calendar) {
    std::vector<TimeUnits> all;
    all.reserve(times.size());
    for (const auto& each : times) {
      try {
        all.push_back(parse_time_units(text_of(each->attributes, "units"), calendar));
      } catch (const InputError& error) {
        fail<InputError>(
            "{}: {}, so the files cannot be put in time order; --stack takes them by name",
            each->label, error.what());
      }
    }
    return all;
  };
  // Months have the same order in the one calendar that gives them a length.
  const bool in_months = std::ranges::all_of(times, [](const StoredPtr& each) {
    return counts_months(text_of(each->attributes, "units"));
  });
  return in(in_months ? "360_day" : times[0]->packing().calendar);
}

}  // namespace

std::vector<long double> numbers_of(const Stored& stored) {
  if (element_count(stored.shape) == 0) return {};
  const auto dtype = stored.source->layout().dtype;
  if (dtype == DType::int64) return read_as<std::int64_t>(stored, dtype);
  if (dtype == DType::uint64) return read_as<std::uint64_t>(stored, dtype);
  return read_as<double>(stored, is_complex(dtype) ? DType::complex128 : DType::float64);
}

void sort_by_time(std::vector<Stored>& parts) {
  std::vector<StoredPtr> times;
  for (const auto& part : parts) {
    if (part.dimensions.empty() || !part.dimensions[0].coordinate) return;
    const auto packing = times.emplace_back(part.dimensions[0].coordinate)->packing();
    // Joining them will say what is wrong with their calendars.
    if (!is_time_units(packing.units) || packing.calendar != times[0]->packing().calendar) return;
  }
  const bool alike = std::ranges::all_of(times, [&](const StoredPtr& each) {
    return text_of(each->attributes, "units") == text_of(times[0]->attributes, "units");
  });
  const auto units = alike ? std::vector<TimeUnits>(times.size()) : units_of(times);
  std::vector<Period> periods;
  for (const auto& each : times) {
    auto& period = periods.emplace_back(period_of(*each));
    period.part = periods.size() - 1;
    const auto& [unit, epoch] = units[period.part];
    const auto shift = static_cast<long double>(epoch - units[0].epoch);
    period.first = period.first * unit + shift;
    period.last = period.last * unit + shift;
  }
  // Files without a time come last.
  std::ranges::stable_sort(periods, {}, &Period::first);
  for (std::size_t i = 1; i < periods.size(); ++i) {
    if (periods[i].first > periods[i - 1].last) continue;
    fail<InputError>(
        "the times of {} and {} overlap, so they cannot be joined along {}; --stack joins files "
        "along a new axis",
        parts[periods[i - 1].part].label, parts[periods[i].part].label,
        printable(parts[0].dimensions[0].name));
  }
  if (std::ranges::any_of(periods, &Period::falls) && std::ranges::none_of(periods, &Period::rises))
    std::ranges::reverse(periods);
  std::vector<Stored> sorted;
  sorted.reserve(parts.size());
  for (const auto& period : periods) sorted.push_back(std::move(parts[period.part]));
  parts = std::move(sorted);
}

}  // namespace headrace::io
