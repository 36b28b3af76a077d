#include "functions/selection/sort_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/geometry/grid.hpp"

namespace headrace::fn {

// The last step of a merge is a sort again: with vector instructions, or on a GPU, that is several
// times faster than comparing the heads of the runs.
NodePtr SortKernel::split(const NodePtr& sort, const Limits& limits) const {
  const auto most_bytes = limits.table_bytes / 4 / limits.threads;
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
  auto sorted_keys = sort_runs(sort->arguments[0], run);
  for (auto sorted = run; sorted < length; sorted *= fan) {
    sorted_keys = sort_runs(make({MergeRuns{sorted, fan, run}, {sorted_keys}, keys, shape}), run);
    if (sorted > length / fan) break;
  }
  return sorted_keys;
}

SortKernel::SortKernel(std::int64_t run, const Node& argument)
    : Kernel(argument.shape, {argument.dtype}), keys(argument.dtype), run_length(run) {
  cell.back() = run;
}

NodePtr sort_runs(const NodePtr& keys, std::int64_t run) {
  return call(std::make_shared<SortKernel>(run, *keys), {keys});
}

KernelPtr SortKernel::fitted(const Node& /*node*/, const Limits& limits) const {
  auto copy = std::make_shared<SortKernel>(*this);
  copy->batch =
      std::min({element_count(shape), limits.workspace_bytes / width(keys), std::int64_t{1} << 22});
  return copy;
}

Shape SortKernel::tile_for(const Shape& extent, int /*workers*/) const {
  auto tile = leading_box(extent, std::max<std::int64_t>(run_length, 1 << 14));
  tile.back() = std::min(extent.back(), round_up(tile.back(), run_length));
  return tile;
}

bool SortKernel::suits_network() const {
  return width(keys) <= 8 && run_length == shape.back() && run_length * width(keys) <= 1024 &&
         element_count(shape) >= 16 * run_length;
}

double SortKernel::cpu_ns_per_element() const {
  if (suits_network())
    return 1.5 + 0.01 * static_cast<double>(width(keys)) * std::pow(std::log2(run_length), 2);
  return 2 + 0.14 * static_cast<double>(width(keys)) * std::log2(run_length);
}

std::string SortKernel::describe(const std::vector<std::string>& names) const {
  return fmt::format("{} = sort({}), {} at a time", names[1], names[0], run_length);
}

}  // namespace headrace::fn
