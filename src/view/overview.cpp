#include "view/overview.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <headrace/headrace.hpp>

#include "core/errors.hpp"
#include "engine/access.hpp"
#include "graph/companions.hpp"
#include "graph/units.hpp"
#include "view/cells.hpp"

namespace headrace::plotting {
namespace {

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

/// With NeXus's axes as coordinates, and the frequencies of a two-sided spectrum in order.
Array ready_to_place(const Array& array, const Reducer& reducer) {
  const auto node = node_of(array);
  auto axes = graph::axes_of(*node);
  for (const auto& each : graph::companions_of(node)) {
    if (each.kind != graph::Companion::Kind::nexus_axis || !each.values || each.axes.size() != 1)
      continue;
    if (auto& axis = axes[each.axes[0]]; !axis.has_values()) axis = {each.name, each.values};
  }
  auto ready = wrap(graph::with_axes(node, *node, axes, graph::units_of(*node)));
  for (std::int64_t axis = 0; axis < std::ssize(axes); ++axis) {
    if (!axes[axis].name.starts_with("frequency") || !axes[axis].coordinate ||
        is_complex(axes[axis].coordinate->dtype))
      continue;
    const auto all = wrap(axes[axis].coordinate);
    const auto ends =
        computed(headrace::array({all(0), all(all.size() > 1 ? 1 : 0), all(-1)}), reducer);
    if (ends[0] == 0 && ends[1] > 0 && ends[2] < 0) ready = fftshift(ready, axis);
  }
  return ready;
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

void require_drawable(const Subject& subject) {
  const auto& array = subject.array;
  if (array.ndim() == 0 || array.size() == 0)
    fail<ProgramError>("{} is {}, so there is nothing to draw", printable(subject.name),
                       array.ndim() == 0 ? "one number" : "empty");
}

std::string units_text(const Array& array) {
  return printable(graph::units_of(*node_of(array)).units);
}

/// As float64, with NaN for all that cannot be shown.
Array drawn_values(const Array& array, const ViewOptions& options) {
  const auto x =
      wrap(graph::without_labels(node_of(is_complex(array.dtype()) ? abs(array) : array)))
          .astype(DType::float64);
  return where(options.log ? isfinite(x) & (x > 0) : isfinite(x), x, std::nan(""));
}

/// Marks that of complex numbers as their absolute value.
std::string name_for(const std::string& name, const Array& array) {
  return is_complex(array.dtype()) && !name.empty() ? fmt::format("|{}|", printable(name))
                                                    : printable(name);
}

/// An array of two axes has a line for each index of its shorter one.
void add_lines(const Subject& subject, std::vector<Subject>& lines, const Reducer& reducer) {
  require_drawable(subject);
  auto name = name_for(subject.name, subject.array);
  const auto array = ready_to_place(middle_slice(subject.array, name), reducer);
  const std::size_t axis = array.ndim() == 2 && array.shape()[1] < array.shape()[0] ? 1 : 0;
  const auto count = array.ndim() == 2 ? array.shape()[axis] : 1;
  if (lines.size() + count > most_lines)
    fail<ProgramError>("a picture has at most {} lines, and {} would make them {}", most_lines,
                       name.empty() ? "this array" : name, lines.size() + count);
  if (array.ndim() == 1) return lines.push_back({name, array});
  const auto label = graph::axes_of(*node_of(array))[axis];
  const auto numbers = label.coordinate && !is_complex(label.coordinate->dtype)
                           ? computed(wrap(label.coordinate), reducer)
                           : std::vector<double>();
  for (std::int64_t i = 0; i < count; ++i) {
    const auto own = label.texts ? printable((*label.texts)[i])
                     : numbers.empty()
                         ? fmt::format("[{}{}]", axis == 0 ? "" : ":, ", i)
                         : fmt::format("{} = {:g}", printable(label.name), numbers[i]);
    lines.push_back(
        {fmt::format("{}{}{}", name, label.has_values() && !name.empty() ? ", " : "", own),
         axis == 0 ? array(i) : array(Slice{}, i)});
  }
}

/// It holds them all, and runs the way that the first does.
Ruler common_ruler(const std::vector<Positions>& all, const std::vector<Subject>& lines) {
  auto ruler = all[0].ruler;
  for (std::size_t i = 1; i < all.size(); ++i) {
    const auto& own = all[i].ruler;
    if (own.counts_indices != ruler.counts_indices || all[i].units != all[0].units)
      fail<ProgramError>(
          "{} and {} cannot share an axis, as their coordinates differ in kind or in units; "
          "x.values draws by index",
          lines[0].name, lines[i].name);
    const auto ends = {ruler.start, ruler.end, own.start, own.end};
    const bool falls = ruler.start > ruler.end;
    ruler.start = falls ? std::max(ends) : std::min(ends);
    ruler.end = falls ? std::min(ends) : std::max(ends);
  }
  return ruler;
}

}  // namespace

Overview Reducer::image_of(const Subject& subject) const {
  require_drawable(subject);
  Overview overview{.units = units_text(subject.array)};
  auto name = name_for(subject.name, subject.array);
  const auto array = ready_to_place(middle_slice(subject.array, name), *this);
  overview.title = options.title.empty() ? name : printable(options.title);
  const auto extent = overview.extent =
      options.logx || options.logy ? room : fitted(array.shape(), room);
  const Positions rows(array, 0, options.logy, *this);
  const Positions columns(array, 1, options.logx, *this);
  overview.across = columns.ruler;
  auto& down = overview.down.emplace(rows.ruler);
  // A coordinate rises upwards.
  if ((!down.counts_indices || options.logy) && down.start < down.end)
    std::swap(down.start, down.end);
  // An extreme that filled a single pixel would be overlooked.
  const bool shows_spots = options.medium == ViewOptions::Medium::png &&
                           (options.reduce == "max" || options.reduce == "min");
  const auto cells_for = [&](const Positions& positions, int pixels) {
    return shows_spots && positions.is_even && positions.values.size() > pixels ? (pixels + 3) / 4
                                                                                : pixels;
  };
  const Cells vertical(rows, down, cells_for(rows, extent.height), *this);
  const Cells horizontal(columns, overview.across, cells_for(columns, extent.width), *this);
  const auto cells = computed(reduced(options.reduce.empty() ? "mean" : options.reduce,
                                      drawn_values(array, options), {&vertical, &horizontal}),
                              *this);
  const auto across = horizontal.of_pixels(extent.width);
  for (const auto row : vertical.of_pixels(extent.height)) {
    for (const auto column : across)
      overview.values.push_back(cells[row * horizontal.shares.size() + column]);
  }
  return overview;
}

Overview Reducer::lines_of(const std::vector<Subject>& subjects) const {
  std::vector<Subject> lines;
  for (const auto& subject : subjects) add_lines(subject, lines, *this);
  Overview overview{.title = options.title.empty() && lines.size() == 1 ? lines[0].name
                                                                        : printable(options.title),
                    .units = units_text(lines[0].array),
                    .extent = room};
  std::vector<Positions> positions;
  for (const auto& line : lines) {
    positions.emplace_back(line.array, 0, options.logx, *this);
    if (units_text(line.array) != overview.units) overview.units.clear();
  }
  overview.across = common_ruler(positions, lines);
  std::vector<Cells> cells;
  std::vector<Array> ends;
  for (const auto& line : lines) {
    const auto& own =
        cells.emplace_back(positions[cells.size()], overview.across, room.width, *this);
    for (const auto* end : {"min", "max"})
      ends.push_back(reduced(options.reduce.empty() ? end : options.reduce,
                             drawn_values(line.array, options), {&own}));
  }
  overview.values = computed(concatenate(ends), *this);
  const auto* lows = overview.values.data();
  for (const auto& each : cells) {
    auto& points = overview.lines.emplace_back(Line{lines[overview.lines.size()].name}).points;
    const auto count = each.shares.size();
    for (std::size_t i = 0; i < count; ++i) {
      if (!std::isnan(each.shares[i])) points.push_back({each.shares[i], lows[i], lows[count + i]});
    }
    std::ranges::sort(points, {}, &Line::Point::share);
    lows += 2 * count;
  }
  return overview;
}

}  // namespace headrace::plotting
