#include "plan/scan.hpp"

#include <fmt/format.h>

#include "core/grid.hpp"

namespace headrace::plan {

std::int64_t carried(const expr::Scan& scan) {
  return std::max<std::int64_t>(1, 2 * std::ssize(scan.sections));
}

/// Whole lines, and enough of them to fill a vector.
Shape tile_for(const ScanKernel& kernel, const Shape& extent, int workers) {
  const auto axis = kernel.scan.axis;
  const auto lines = restrict_to(extent, ~AxisSet().set(axis));
  const auto least = std::max<std::int64_t>(axis + 1 == extent.size() ? 1 : 8, 8192 / extent[axis]);
  auto tile = leading_box(lines, round_up(ceil_div(element_count(lines), 2L * workers), least));
  tile[axis] = extent[axis];
  return tile;
}

double cpu_ns_per_element(const ScanKernel& kernel) {
  return 0.7 + static_cast<double>(kernel.scan.sections.size());
}

std::vector<std::string> describe(const ScanKernel& kernel, const std::vector<std::string>& names) {
  constexpr std::array functions{"cumsum", "cumprod", "sosfilt"};
  return {fmt::format("{} = {}({}, axis={}), carrying {}", names[1],
                      functions.at(static_cast<std::size_t>(kernel.scan.kind)), names[0],
                      kernel.scan.axis, names[2])};
}

}  // namespace headrace::plan
