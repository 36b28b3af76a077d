#include "functions/climate/grids.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/errors.hpp"

namespace headrace::fn {
namespace {

/// Of a cell's width. Coordinates that were stored as float32 are this close to what was meant.
constexpr double negligible = 1e-4;

struct Cell {
  double centre = 0;
  double low = 0;
  double high = 0;
  std::int64_t index = 0;
};

/// In rising order. Longitudes go on past the seam.
std::vector<Cell> cells_of(const GridAxis& axis) {
  const auto* name = axis.is_longitude ? "longitudes" : "latitudes";
  const auto count = std::ssize(axis.centres);
  if (count < 2) fail<ProgramError>("a grid needs at least two {}", name);
  const auto near = [&](double value, double to) {
    return axis.is_longitude ? to + std::remainder(value - to, 360.0) : value;
  };
  std::vector<Cell> cells;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto given = axis.centres[i];
    const auto centre = i > 0 && std::abs(given - cells.back().centre) > 180
                            ? near(given, cells.back().centre)
                            : given;
    cells.push_back({centre, centre, centre, i});
  }
  if (cells[0].centre > cells[1].centre) std::ranges::reverse(cells);
  for (std::int64_t i = 0; i < count; ++i) {
    auto& cell = cells[i];
    const auto before = i > 0 ? cell.centre - cells[i - 1].centre : cells[1].centre - cell.centre;
    const auto after = i + 1 < count ? cells[i + 1].centre - cell.centre : before;
    if (!(after > 0)) fail<ProgramError>("the {} of a grid must all rise or all fall", name);
    cell.low -= before / 2;
    cell.high += after / 2;
    if (axis.bounds.empty()) continue;
    const auto [a, b] = std::pair(near(axis.bounds[2 * cell.index], cell.centre),
                                  near(axis.bounds[2 * cell.index + 1], cell.centre));
    std::tie(cell.low, cell.high) = std::pair(std::min(a, b), std::max(a, b));
  }
  return cells;
}

/// Without a last column that repeats the first.
std::vector<Cell> source_cells(const GridAxis& axis) {
  auto cells = cells_of(axis);
  const auto repeats = [&](const Cell& cell) {
    return cell.centre > cells[0].centre + 360 - negligible * (cell.high - cell.low);
  };
  while (axis.is_longitude && repeats(cells.back())) cells.pop_back();
  return cells;
}

void require_angles(const GridAxis& axis) {
  for (const double centre : axis.centres) {
    if (!(std::abs(centre) <= (axis.is_longitude ? 3600 : 90.001)))
      fail<ProgramError>("{} is no {} in degrees", centre,
                         axis.is_longitude ? "longitude" : "latitude");
  }
}

}  // namespace

WeightLists linear_weights(const GridAxis& from, const GridAxis& to) {
  require_angles(from);
  require_angles(to);
  auto cells = source_cells(from);
  const auto [first, last] = std::pair(cells.front(), cells.back());
  const auto width = [](const Cell& cell) { return cell.high - cell.low; };
  if (from.is_longitude && first.centre + 360 - last.centre < 1.5 * width(last))
    cells.push_back({.centre = first.centre + 360, .index = first.index});
  WeightLists lists;
  for (double at : to.centres) {
    if (from.is_longitude)
      at -= 360 * std::floor((at - first.centre + negligible * width(first)) / 360);
    if (!from.is_longitude && first.centre - width(first) <= -90) at = std::max(at, first.centre);
    if (!from.is_longitude && last.centre + width(last) >= 90) at = std::min(at, last.centre);
    const auto after = std::clamp<std::int64_t>(
        std::ranges::upper_bound(cells, at, {}, &Cell::centre) - cells.begin(), 1,
        std::ssize(cells) - 1);
    const auto& [a, b] = std::tie(cells[after - 1], cells[after]);
    const auto share = (at - a.centre) / (b.centre - a.centre);
    if (std::abs(share) < negligible || std::abs(share - 1) < negligible) {
      lists.add(share < 0.5 ? a.index : b.index, 1);
    } else if (share > 0 && share < 1) {
      lists.add(a.index, 1 - share);
      lists.add(b.index, share);
    }
    lists.end_list();
  }
  return lists;
}

WeightLists overlap_weights(const GridAxis& from, const GridAxis& to) {
  require_angles(from);
  require_angles(to);
  const auto sources = source_cells(from);
  auto targets = cells_of(to);
  std::ranges::sort(targets, {}, &Cell::index);
  const auto measure = [&](double angle) {
    return from.is_longitude ? angle
                             : std::sin(std::clamp(angle, -90.0, 90.0) * (std::numbers::pi / 180));
  };
  WeightLists lists;
  for (const auto& target : targets) {
    const auto turns = from.is_longitude ? std::floor((target.low - sources[0].low) / 360) : 0;
    for (int further = 0; further <= (from.is_longitude ? 1 : 0); ++further) {
      const auto [low, high] =
          std::pair(target.low - 360 * (turns + further), target.high - 360 * (turns + further));
      for (auto cell = std::ranges::upper_bound(sources, low, {}, &Cell::high);
           cell != sources.end() && cell->low < high; ++cell) {
        const auto [a, b] = std::pair(std::max(low, cell->low), std::min(high, cell->high));
        if (b - a > negligible * std::min(high - low, cell->high - cell->low) &&
            measure(b) > measure(a))
          lists.add(cell->index, measure(b) - measure(a));
      }
    }
    const auto own = std::span(lists.weights).subspan(lists.starts.back());
    const auto total = std::accumulate(own.begin(), own.end(), 0.0);
    for (auto& weight : own) weight /= total;
    lists.end_list();
  }
  return lists;
}

}  // namespace headrace::fn
