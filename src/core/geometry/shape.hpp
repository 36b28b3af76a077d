// Shapes, boxes and checked sizes. Every array is in C order and every index is 64 bits wide.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <headrace/types.hpp>

namespace headrace {

/// HDF5's own limit.
constexpr std::size_t max_rank = 32;
using AxisSet = std::bitset<max_rank>;

constexpr std::int64_t KiB = 1 << 10;
constexpr std::int64_t MiB = 1 << 20;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return a / b + (a % b > 0); }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

/// Where share `i` starts, of `total` things in `shares` even runs, the longer ones first.
constexpr std::int64_t even_start(std::int64_t total, std::int64_t shares, std::int64_t i) {
  return i * (total / shares) + std::min(i, total % shares);
}

/// `item_bytes` as a signed number, for arithmetic on offsets.
inline std::int64_t width(DType dtype) { return static_cast<std::int64_t>(item_bytes(dtype)); }

/// Whether the rank is at most `max_rank`, no extent is negative, and the extents other than zero
/// multiply to at most 2^56: then sizes in bytes cannot overflow, whatever the dtype.
bool is_addressable(const Shape& shape);

/// The shape must be addressable.
std::int64_t element_count(const Shape& shape);

/// How many elements apart neighbours along each axis lie.
Shape pitches(const Shape& shape);

/// The shape with 1 on every axis outside `axes`.
Shape restrict_to(Shape shape, AxisSet axes);

std::int64_t dot(const Shape& a, const Shape& b);
Shape unravel(std::int64_t flat, const Shape& shape);
/// Steps through the positions of the first `axes` axes, in C order. False after the last.
bool advance(Shape& position, const Shape& shape, std::size_t axes);

/// The indices from `start` up to, not including, `start + extent`.
struct Box {
  Shape start;
  Shape extent;

  static Box whole(const Shape& shape) { return {Shape(shape.size()), shape}; }
  bool operator==(const Box&) const = default;
};

/// The box with [0, 1) on every axis outside `axes`.
Box restrict_to(Box box, AxisSet axes);
/// It has an extent of 0 if they do not meet.
Box intersection(Box a, const Box& b);

inline std::int64_t byte_count(const Shape& shape, DType dtype) {
  return element_count(shape) * width(dtype);
}

}  // namespace headrace
