#include "overview.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <headrace/headrace.hpp>

namespace headrace::command {
namespace {

std::vector<double> computed(const Array& array, Engine& engine, const RunOptions& watch) {
  std::vector<double> values(array.size());
  engine.run({{array.astype(DType::float64), std::as_writable_bytes(std::span(values))}}, watch);
  return values;
}

bool is_complex(DType dtype) { return dtype == DType::complex64 || dtype == DType::complex128; }

std::string units_of(const Array& array) {
  try {
    const auto units = array.attrs().find("units");
    if (units != array.attrs().end() && units->second.text() != nullptr)
      return printable(*units->second.text());
  } catch (const ProgramError&) {  // What is computed has no attributes.
  }
  return {};
}

/// It keeps the last two axes that are longer than 1, and adds to the title what it took.
Array middle_slice(const Array& array, std::string& title) {
  std::vector<Index> indices(array.ndim(), Slice{});
  std::vector<std::string> words(array.ndim(), ":");
  int kept = 0;
  for (auto axis = array.ndim(); axis-- > 0;) {
    const auto length = array.shape()[axis];
    if (length > 1 ? kept < 2 : kept == 0 && axis == 0) {
      ++kept;
      continue;
    }
    indices[axis] = length / 2;
    words[axis] = std::to_string(length / 2);
  }
  if (std::cmp_less(kept, array.ndim())) title += fmt::format(" [{}]", fmt::join(words, ", "));
  return array.index(indices);
}

Ruler ruler_of(const Array& array, std::int64_t axis, int pixels, Engine& engine,
               const RunOptions& watch) {
  const auto length = array.shape()[axis];
  Ruler ruler{printable(array.dims()[axis]), length, (length + pixels - 1) / pixels, 0,
              static_cast<double>(length - 1)};
  if (const auto coordinate = array.coordinate(axis);
      coordinate && length > 1 && !is_complex(coordinate->dtype())) {
    const auto ticks = coordinate->astype(DType::float64);
    const auto even = ticks(0) + (ticks(-1) - ticks(0)) * linspace(0, 1, length);
    const auto found =
        computed(headrace::array({ticks(0), ticks(-1), max(abs(ticks - even))}), engine, watch);
    if (found[2] < 0.002 * std::abs(found[1] - found[0])) {
      const auto units = units_of(*coordinate);
      return {units.empty() ? ruler.label : fmt::format("{} ({})", ruler.label, units),
              length,
              ruler.step,
              found[0],
              found[1],
              false};
    }
  }
  if (!ruler.label.empty()) ruler.label += " (index)";
  return ruler;
}

/// One value for each block of `steps` elements. The last along an axis may be shorter.
Array binned(std::string_view reducer, const Array& x, const Shape& steps, std::size_t axis = 0) {
  if (axis == steps.size()) {
    Shape split;
    for (std::size_t each = 0; each < steps.size(); ++each) {
      const auto step = std::min(steps[each], x.shape()[each]);
      split.insert(split.end(), {x.shape()[each] / step, step});
    }
    return reduction(reducer, reshape(x, split),
                     {.axis = steps.size() == 1 ? Axes{1} : Axes{1, 3}});
  }
  const auto whole = x.shape()[axis] / steps[axis] * steps[axis];
  std::vector<Array> parts;
  for (const auto& slice : {Slice{0, whole}, Slice{whole}}) {
    const auto part = axis == 0 ? x(slice) : x(Slice{}, slice);
    if (part.size() > 0) parts.push_back(binned(reducer, part, steps, axis + 1));
  }
  return concatenate(parts, axis);
}

Extent fitted(const Shape& shape, Extent room) {
  const auto aspect = static_cast<double>(shape[1]) / static_cast<double>(shape[0]);
  if (aspect > 4 || aspect < 0.25) return room;
  const auto pixels = [](double length) {
    return std::max(1, static_cast<int>(std::lround(length)));
  };
  return {std::min(room.width, pixels(room.height * aspect)),
          std::min(room.height, pixels(room.width / aspect))};
}

}  // namespace

double Ruler::share_of(double tick) const {
  const auto count = static_cast<double>(length);
  return ((length > 1 ? (tick - first) / (last - first) * (count - 1) : 0) + 0.5) / count;
}

Overview overview_of(Array array, const OverviewOptions& options, Engine& engine,
                     const RunOptions& watch) {
  auto title = options.title;
  if (array.ndim() == 0 || array.size() == 0)
    throw ProgramError(fmt::format("{} is {}, so there is nothing to draw", title,
                                   array.ndim() == 0 ? "one number" : "empty"));
  if (is_complex(array.dtype())) title = fmt::format("|{}|", title);
  Overview overview{.title = std::move(title),
                    .units = units_of(array),
                    .across = {},
                    .down = {},
                    .extent = options.room,
                    .values = {}};
  array = middle_slice(array, overview.title);
  const bool is_image = array.ndim() == 2;
  if (is_image) overview.extent = fitted(array.shape(), options.room);
  overview.across = ruler_of(array, is_image ? 1 : 0, overview.extent.width, engine, watch);

  auto x = (is_complex(array.dtype()) ? abs(array) : array).astype(DType::float64);
  x = where(options.only_positive ? isfinite(x) & (x > 0) : isfinite(x), x, std::nan(""));
  if (is_image) {
    auto& down = overview.down.emplace(ruler_of(array, 0, overview.extent.height, engine, watch));
    if (!down.counts_indices && down.first < down.last) {  // A coordinate rises upwards.
      x = flip(x, 0);
      std::swap(down.first, down.last);
    }
    x = binned("nanmean", x, {down.step, overview.across.step});
  } else {
    x = concatenate(
        {binned("nanmin", x, {overview.across.step}), binned("nanmax", x, {overview.across.step})});
  }
  overview.values = computed(x, engine, watch);
  return overview;
}

}  // namespace headrace::command
