#include "plot.hpp"

#include <algorithm>
#include <cmath>

namespace headrace::command {

double share_at(const Overview& overview, const Scale& scale, int x, int y) {
  const auto row = overview.down->cell_at((y + 0.5) / overview.extent.height);
  const auto column = overview.across.cell_at((x + 0.5) / overview.extent.width);
  return scale.share_of(overview.values[row * overview.across.cells() + column]);
}

std::vector<Tick> side_ticks(const Overview& overview, const Scale& scale, int count) {
  if (overview.down) return ticks_of(*overview.down, count);
  auto ticks = scale.ticks(count);
  for (auto& tick : ticks) tick.share = 1 - tick.share;
  return ticks;
}

int longest_of(const std::vector<Tick>& ticks) {
  std::size_t longest = 0;
  for (const auto& tick : ticks) longest = std::max(longest, tick.text.size());
  return static_cast<int>(longest);
}

std::vector<Stroke> strokes_of(const Overview& overview, const Scale& scale) {
  const auto& across = overview.across;
  const auto extent = overview.extent;
  std::vector<Stroke> strokes(extent.width, {extent.height, -1});
  const auto cover = [&](int x, double low, double high) {
    const auto row = [&](double share) {
      return static_cast<int>(std::lround((1 - share) * (extent.height - 1)));
    };
    strokes[x] = {std::min(strokes[x].top, row(std::max(low, high))),
                  std::max(strokes[x].bottom, row(std::min(low, high)))};
  };
  struct Point {
    int x;
    double low;
    double high;
  };
  std::optional<Point> last;
  for (std::int64_t cell = 0; cell < across.cells(); ++cell) {
    const double middle = (static_cast<double>(cell) + 0.5) * static_cast<double>(across.step) /
                          static_cast<double>(across.length);
    const Point next{std::min(extent.width - 1, static_cast<int>(middle * extent.width)),
                     scale.share_of(overview.values[cell]),
                     scale.share_of(overview.values[across.cells() + cell])};
    if (std::isnan(next.high)) {
      last.reset();
      continue;
    }
    cover(next.x, next.low, next.high);
    for (int x = last ? last->x + 1 : next.x + 1; x <= next.x; ++x) {
      const auto between = [&](int at, double from, double to) {
        return std::lerp(from, to, static_cast<double>(at - last->x) / (next.x - last->x));
      };
      cover(x, std::min(between(x, last->low, next.low), between(x - 1, last->high, next.high)),
            std::max(between(x, last->high, next.high), between(x - 1, last->low, next.low)));
    }
    last = next;
  }
  return strokes;
}

}  // namespace headrace::command
