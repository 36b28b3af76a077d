#include "view/plot.hpp"

#include <algorithm>
#include <cmath>

namespace headrace::plotting {

double share_at(const Overview& overview, const Scale& scale, int x, int y) {
  return scale.share_of(overview.values[static_cast<std::size_t>(y) * overview.extent.width + x]);
}

std::vector<Tick> side_ticks(const Overview& overview, const Scale& scale, int count) {
  if (overview.down) return overview.down->ticks(count);
  auto ticks = scale.ticks(count);
  for (auto& tick : ticks) tick.share = 1 - tick.share;
  return ticks;
}

int longest_of(const std::vector<Tick>& ticks) {
  std::size_t longest = 0;
  for (const auto& tick : ticks) longest = std::max(longest, tick.text.size());
  return static_cast<int>(longest);
}

std::vector<Stroke> strokes_of(const Line& line, Extent extent, const Scale& scale) {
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
  for (const auto& point : line.points) {
    const Point next{std::min(extent.width - 1, static_cast<int>(point.share * extent.width)),
                     scale.share_of(point.low), scale.share_of(point.high)};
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

}  // namespace headrace::plotting
