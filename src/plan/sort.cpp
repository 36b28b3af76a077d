#include "plan/sort.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/grid.hpp"

namespace headrace::plan {

// The last step of a merge is a sort again: with vector instructions, or on a GPU, that is several
// times faster than comparing the heads of the runs.
expr::NodePtr merge_sort(const expr::NodePtr& sort, std::int64_t most_bytes) {
  const auto length = sort->shape.back();
  const auto item = width(sort->dtype);
  const auto run = std::max<std::int64_t>(
      1024, std::min(most_bytes, std::clamp(length / 256 * item, 4 * MiB, 1024 * MiB)) / item);
  if (length <= run) return sort;
  // A run is gathered from `fan` stretches, which should each be worth a read.
  const auto widest = static_cast<double>(std::clamp<std::int64_t>(run / 2048, 16, 1024));
  const auto runs = static_cast<double>(ceil_div(length, run));
  const auto fan =
      std::llround(std::ceil(std::pow(runs, 1 / std::ceil(std::log(runs) / std::log(widest)))));
  const auto step = [&](expr::Operation operation, const expr::NodePtr& keys) {
    return expr::make({std::move(operation), {keys}, sort->dtype, sort->shape});
  };
  auto keys = step(expr::Sort{run}, sort->arguments[0]);
  for (auto sorted = run; sorted < length; sorted *= fan) {
    keys = step(expr::Sort{run}, step(expr::MergeRuns{sorted, fan, run}, keys));
    if (sorted > length / fan) break;
  }
  return keys;
}

Shape tile_for(const SortKernel& kernel, const Shape& extent, int /*workers*/) {
  auto tile = leading_box(extent, std::max<std::int64_t>(kernel.run, 1 << 14));
  tile.back() = std::min(extent.back(), round_up(tile.back(), kernel.run));
  return tile;
}

double cpu_ns_per_element(const SortKernel& kernel) {
  return 2 + 0.14 * static_cast<double>(width(kernel.keys)) * std::log2(kernel.run);
}

std::vector<std::string> describe(const SortKernel& kernel, const std::vector<std::string>& names) {
  return {fmt::format("{} = sort({}), {} at a time", names[1], names[0], kernel.run)};
}

}  // namespace headrace::plan
