#include "core/geometry/grid.hpp"

#include <algorithm>

namespace headrace {

Grid Grid::regular(const Shape& space, const Shape& cell) {
  Grid grid{space, {}};
  for (const auto extent : cell) grid.cuts.push_back({.period = extent});
  return grid;
}

Shape Grid::cells() const {
  Shape result(space.size());
  for (std::size_t axis = 0; axis < space.size(); ++axis) {
    result[axis] = cuts[axis].cells(space[axis]);
  }
  return result;
}

std::int64_t Grid::count() const { return element_count(cells()); }

Shape Grid::largest_cell() const {
  Shape result(space.size());
  for (std::size_t axis = 0; axis < space.size(); ++axis) {
    result[axis] = cuts[axis].longest(space[axis]);
  }
  return result;
}

Box Grid::cell(const Shape& position) const {
  Box box = Box::whole(space);
  for (std::size_t axis = 0; axis < space.size(); ++axis) {
    box.start[axis] = cuts[axis].first_of(position[axis]);
    box.extent[axis] =
        std::min(space[axis], cuts[axis].first_of(position[axis] + 1)) - box.start[axis];
  }
  return box;
}

Box Grid::positions_in(const Box& box) const {
  Box range = box;
  for (std::size_t axis = 0; axis < space.size(); ++axis) {
    range.start[axis] = cuts[axis].cell_of(box.start[axis]);
    range.extent[axis] = cuts[axis].cells(box.start[axis] + box.extent[axis]) - range.start[axis];
  }
  return range;
}

std::vector<Box> Grid::cells_in(const Box& box) const {
  const Box range = positions_in(box);
  std::vector<Box> result;
  for (std::int64_t i = 0; i < element_count(range.extent); ++i) {
    auto position = unravel(i, range.extent);
    std::ranges::transform(position, range.start, position.begin(), std::plus<>());
    result.push_back(intersection(cell(position), box));
  }
  return result;
}

Shape leading_box(const Shape& shape, std::int64_t elements) {
  Shape block(shape.size());
  for (auto axis = shape.size(); axis-- > 0;) {
    block[axis] = std::max<std::int64_t>(1, std::min(elements, shape[axis]));
    elements /= block[axis];
  }
  return block;
}

}  // namespace headrace
