#include "view/cells.hpp"

#include <cmath>
#include <headrace/headrace.hpp>

#include "core/errors.hpp"
#include "engine/access.hpp"
#include "graph/units.hpp"

namespace headrace::plotting {
namespace {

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

std::optional<TimeScale> dates_of(const graph::Units& units) try {
  return is_time_units(units.units) ? std::optional(TimeScale(units.units, units.calendar))
                                    : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;  // They stay numbers.
}

}  // namespace

std::vector<double> computed(const Array& array, const Reducer& reducer) {
  std::vector<double> values(array.size());
  reducer.engine.run({{array.astype(DType::float64), std::as_writable_bytes(std::span(values))}},
                     reducer.watch);
  return values;
}

Positions::Positions(const Array& array, std::size_t axis, bool is_logarithmic,
                     const Reducer& reducer)
    : values(arange(array.shape()[axis]).astype(DType::float64)) {
  const auto length = array.shape()[axis];
  const auto name = printable(array.dims()[axis]);
  ruler = {0,  static_cast<double>(length - 1),      is_logarithmic, true,
           {}, name.empty() ? "" : name + " (index)"};
  double least_positive = 1;
  const auto coordinate = array.coordinate(static_cast<std::int64_t>(axis));
  if (coordinate && length > 1 && !is_complex(coordinate->dtype())) {
    const auto ticks = wrap(graph::without_labels(node_of(*coordinate))).astype(DType::float64);
    const auto steps = ticks(Slice{1}) - ticks(Slice{0, -1});
    const auto unevenness =
        max(abs(ticks - ticks(0) - (ticks(-1) - ticks(0)) * linspace(0, 1, length)));
    const auto found =
        computed(headrace::array({ticks(0), ticks(-1), min(steps * sign(steps(0))), unevenness,
                                  min(where(ticks > 0, ticks, INFINITY))}),
                 reducer);
    if (found[2] > 0 && std::isfinite(found[1] - found[0])) {
      const auto own = graph::units_of(*node_of(*coordinate));
      const auto dates = is_logarithmic ? std::nullopt : dates_of(own);
      values = ticks;
      units = {own.units, own.calendar};
      ruler = {
          found[0],
          found[1],
          is_logarithmic,
          false,
          dates,
          dates || own.units.empty() ? name : fmt::format("{} ({})", name, printable(own.units))};
      is_even = found[3] < 0.0005 * std::abs(found[1] - found[0]);
      least_positive = found[4];
    }
  }
  if (is_logarithmic) {
    if (!(std::max(ruler.start, ruler.end) > 0))
      fail<ProgramError>("a logarithmic axis needs a position above 0, which {} lacks",
                         name.empty() ? "this one" : name);
    is_even = false;
    for (auto* end : {&ruler.start, &ruler.end}) *end = std::log10(std::max(*end, least_positive));
  }
  const double margin = ruler.start == ruler.end ? 0.5
                        : is_logarithmic
                            ? 0
                            : (ruler.end - ruler.start) / 2 / static_cast<double>(length - 1);
  ruler.start -= margin;
  ruler.end += margin;
}

Cells::Cells(const Positions& positions, const Ruler& ruler, int pixels, const Reducer& reducer) {
  const auto length = positions.values.size();
  if (positions.is_even) {
    step = ceil_div(length, pixels);
    for (std::int64_t first = 0; first < length; first += step) {
      const double middle = static_cast<double>(first + std::min(first + step, length)) / 2;
      shares.push_back(ruler.share_of(std::lerp(positions.ruler.start, positions.ruler.end,
                                                middle / static_cast<double>(length))));
    }
    return;
  }
  const auto& at = positions.values;
  const auto share =
      ((ruler.is_logarithmic ? log10(at) : at) - ruler.start) / (ruler.end - ruler.start);
  labels = where(isfinite(share), minimum(maximum(floor(share * pixels), 0), pixels - 1), -1)
               .astype(DType::int64);
  shares = computed(group_mean(share, *labels, {.size = pixels}), reducer);
}

std::vector<std::size_t> Cells::of_pixels(int pixels) const {
  std::vector<std::size_t> cells(pixels);
  if (!labels) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] = (2 * i + 1) * shares.size() / (2 * cells.size());
    if (shares.front() > shares.back()) std::ranges::reverse(cells);
    return cells;
  }
  std::vector<std::size_t> filled;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (!std::isnan(shares[i])) filled.push_back(i);
  }
  for (std::size_t i = 0, next = 0; i < cells.size(); ++i) {
    while (next + 1 < filled.size() && 2 * i > filled[next] + filled[next + 1]) ++next;
    cells[i] = filled.at(next);
  }
  return cells;
}

Array reduced(std::string_view how, const Array& x, const std::vector<const Cells*>& cells) {
  if (how == "mean") return reduced("sum", x, cells) / reduced("sum", isfinite(x), cells);
  Shape steps;
  for (const auto* each : cells) steps.push_back(each->step);
  auto result = element_count(steps) > 1 ? binned(fmt::format("nan{}", how), x, steps) : x;
  const auto group = how == "sum" ? group_sum : how == "max" ? group_max : group_min;
  for (std::int64_t axis = 0; axis < std::ssize(cells); ++axis) {
    if (const auto& labels = cells[axis]->labels)
      result = group(result, *labels, {axis, std::ssize(cells[axis]->shares), true}, {});
  }
  return result;
}

}  // namespace headrace::plotting
