#include "core/geometry/shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace headrace {

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

bool is_addressable(const Shape& shape) {
  std::int64_t room = std::int64_t{1} << 56;
  for (const auto extent : shape) {
    if (extent < 0 || extent > room) return false;
    room /= std::max<std::int64_t>(extent, 1);
  }
  return shape.size() <= max_rank;
}

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

Shape pitches(const Shape& shape) {
  Shape result(shape.size(), 1);
  for (auto axis = shape.size(); axis-- > 1;) result[axis - 1] = result[axis] * shape[axis];
  return result;
}

Shape restrict_to(Shape shape, AxisSet axes) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!axes[axis]) shape[axis] = 1;
  }
  return shape;
}

bool advance(Shape& position, const Shape& shape, std::size_t axes) {
  while (axes-- > 0) {
    if (++position[axes] < shape[axes]) return true;
    position[axes] = 0;
  }
  return false;
}

Box intersection(Box a, const Box& b) {
  for (std::size_t axis = 0; axis < a.start.size(); ++axis) {
    const auto end = std::min(a.start[axis] + a.extent[axis], b.start[axis] + b.extent[axis]);
    a.start[axis] = std::max(a.start[axis], b.start[axis]);
    a.extent[axis] = std::max<std::int64_t>(0, end - a.start[axis]);
  }
  return a;
}

Box restrict_to(Box box, AxisSet axes) {
  for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
    if (axes[axis]) continue;
    box.start[axis] = 0;
    box.extent[axis] = 1;
  }
  return box;
}

std::int64_t dot(const Shape& a, const Shape& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), std::int64_t{0});
}

Shape unravel(std::int64_t flat, const Shape& shape) {
  Shape index(shape.size());
  for (auto axis = shape.size(); axis-- > 0;) {
    index[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return index;
}

}  // namespace headrace
