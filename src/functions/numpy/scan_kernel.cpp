#include "functions/numpy/scan_kernel.hpp"

#include <fmt/format.h>

#include "core/geometry/grid.hpp"
#include "functions/numpy/scan.hpp"

namespace headrace::fn {

std::int64_t carried(const Scan& scan) {
  return std::max<std::int64_t>(1, scan.order * scan.section_count());
}

ScanKernel::ScanKernel(Scan how, const Node& argument)
    : Kernel(argument.shape, {argument.dtype}), scan(std::move(how)), dtype(argument.dtype) {
  carry = {scan.axis, carried(scan)};
  // A GPU cannot cut such a filter's lines into stretches, and its threads are slow one by one.
  const auto lines = element_count(shape) / shape[scan.axis];
  if (scan.order > 2) gpu_handicap = std::max(1.0, 4096 / static_cast<double>(lines));
}

Shape ScanKernel::parameters() const {
  Shape words{word_of(scan.kind), word_of(scan.axis)};
  for (const double number : scan.sections) words.push_back(word_of(number));
  return words;
}

NodePtr ScanKernel::reached(std::size_t /*input*/, const NodePtr& flags) const {
  return Term(cumsum(flags, scan.axis, {})) > 0;
}

/// Whole lines, and enough of them to fill a vector.
Shape ScanKernel::tile_for(const Shape& extent, int workers) const {
  const auto axis = scan.axis;
  const auto lines = restrict_to(extent, ~AxisSet().set(axis));
  const auto least = std::max<std::int64_t>(axis + 1 == extent.size() ? 1 : 8, 8192 / extent[axis]);
  auto tile = leading_box(lines, round_up(ceil_div(element_count(lines), 2L * workers), least));
  tile[axis] = extent[axis];
  return tile;
}

double ScanKernel::cpu_ns_per_element() const {
  return 0.7 + static_cast<double>(scan.order * scan.section_count()) / 2;
}

std::string ScanKernel::describe(const std::vector<std::string>& names) const {
  constexpr std::array functions{"cumsum", "cumprod", "filter"};
  return fmt::format("{} = {}({}, axis={}), carrying {}", names[1],
                     functions.at(static_cast<std::size_t>(scan.kind)), names[0], scan.axis,
                     names[2]);
}

}  // namespace headrace::fn
