#include "graph/kernel.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/geometry/grid.hpp"
#include "graph/build/reduce.hpp"
#include "graph/build/views.hpp"

namespace headrace::graph {

std::vector<AxisRange> identity_ranges(std::size_t rank) {
  std::vector<AxisRange> ranges(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) ranges[axis] = {axis, 1};
  return ranges;
}

std::vector<AxisRange> ranges_of(const Selection& selection) {
  std::vector<AxisRange> ranges;
  for (const auto& map : selection) {
    const auto start = static_cast<double>(map.start);
    ranges.push_back({map.from, static_cast<double>(map.step), start, start});
  }
  return ranges;
}

Box box_of(const std::vector<AxisRange>& ranges, const Box& box, const Shape& shape) {
  const auto rounded_down = [](double value) {
    return static_cast<std::int64_t>(std::floor(std::clamp(value, -0x1p60, 0x1p60)));
  };
  Box needed = Box::whole(Shape(shape.size()));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto& [from, pace, low, high] = ranges[axis];
    if (pace != 0 && box.extent[from] == 0) continue;
    const double first = pace == 0 ? 0 : pace * static_cast<double>(box.start[from]);
    const double last = pace == 0 ? 0 : first + pace * static_cast<double>(box.extent[from] - 1);
    const auto start = std::max<std::int64_t>(0, rounded_down(std::min(first, last) + low));
    const auto end = std::min(shape[axis], rounded_down(std::max(first, last) + high) + 1);
    needed.start[axis] = start;
    needed.extent[axis] = std::max<std::int64_t>(0, end - start);
  }
  return needed;
}

Footprint Footprint::through(Selection selection, const Shape& input) {
  auto ranges = ranges_of(selection);
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (selection[axis].step == 0) ranges[axis] = AxisRange::whole(input[axis]);
  }
  return {std::move(ranges), std::move(selection)};
}

Footprint Kernel::footprint(std::size_t /*input*/) const { return {identity_ranges(shape.size())}; }

NodePtr Kernel::reached(std::size_t /*input*/, const NodePtr& flags) const {
  return broadcast(reduce("any", flags, {}), shape);
}

Shape Kernel::tile_for(const Shape& extent, int workers) const {
  auto whole = whole_axes;
  if (carry) whole.set(carry->axis);
  const auto each = element_count(restrict_to(extent, whole));
  const auto wanted =
      std::clamp<std::int64_t>(element_count(extent) / (8L * workers), 1 << 13, 1 << 18);
  auto tile = leading_box(restrict_to(extent, ~whole), wanted / each);
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    tile[axis] =
        whole[axis] ? extent[axis] : std::min(extent[axis], round_up(tile[axis], cell[axis]));
  }
  return tile;
}

std::string Kernel::describe(const std::vector<std::string>& names) const {
  const auto end = names.end() - (carry ? 1 : 0);
  const auto first_output = end - std::ssize(outputs);
  return fmt::format("{} = {}({})", fmt::join(first_output, end, ", "), name(),
                     fmt::join(names.begin(), first_output, ", "));
}

void Kernel::run(const Launch& /*launch*/) const {
  fail<Error>("internal error: {} has no code for the CPU", name());
}

NodePtr call(KernelPtr kernel, std::vector<NodePtr> arguments, std::size_t output) {
  const auto& described = *kernel;
  return make({KernelCall{std::move(kernel), output}, std::move(arguments),
               described.outputs.at(output), described.shape});
}

const Kernel* kernel_of(const Node& node) {
  const auto* called = node.as<KernelCall>();
  return called != nullptr ? called->kernel.get() : nullptr;
}

}  // namespace headrace::graph
