// A line of n1 * n2 elements is a matrix. Transforming its columns, turning each element by its
// own angle, transforming its rows and transposing it transforms the line.
#include <cmath>
#include <numbers>

#include "functions/fft/transforms.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"

namespace headrace::fn {
namespace {

using Way = Fourier::Kind;

std::int64_t divisor_near_root(std::int64_t number) {
  auto divisor = std::llround(std::sqrt(number));
  while (number % divisor != 0) --divisor;
  return divisor;
}

/// The whole spectrum of `length` real numbers, from its first half. What must be real is.
NodePtr mirrored(const NodePtr& half, std::size_t axis, std::int64_t length) {
  const auto real = [&](const Slice& part) {
    return cast(ufunc("real", {slice_axis(half, axis, part)}), half->dtype);
  };
  const auto middle = ceil_div(length, 2);
  const auto inner = slice_axis(half, axis, {1, middle});
  const auto along = static_cast<std::int64_t>(axis);
  return concatenate({real({0, 1}), inner, real({middle}), conjugated(flip(inner, along))}, along);
}

}  // namespace

NodePtr four_step(Fourier::Kind kind, const NodePtr& x, std::size_t axis, std::int64_t length,
                  const Limits& room) {
  const auto dtype = real_dtype(x->dtype) == DType::float32 ? DType::complex64 : DType::complex128;
  // On a CPU, a line is one worker's, and so is split sooner.
  const auto longest = std::clamp<std::int64_t>(room.window_bytes / 16 / width(dtype), 16,
                                                room.has_own_memory ? 1 << 27 : 1 << 22);
  const auto rows = length > longest ? divisor_near_root(length) : 1;
  if (rows == 1) return unscaled_transform(kind, x, axis, length);
  if (kind == Way::from_real)
    return slice_axis(four_step(Way::forward, cast(x, dtype), axis, length, room), axis,
                      {0, length / 2 + 1});
  if (kind == Way::to_real)
    return ufunc("real", {four_step(Way::inverse, mirrored(x, axis, length), axis, length, room)});

  const auto columns = length / rows;
  const auto along = static_cast<std::int64_t>(axis);
  auto shape = x->shape;
  shape[axis] = columns;
  shape.insert(shape.begin() + along, rows);
  const auto numbers = [&](std::size_t which) {
    return Term(along_axis(iota(shape[which]), which, shape.size()));
  };
  const auto angles =
      (numbers(axis) * numbers(axis + 1)) *
      ((kind == Way::forward ? -2 : 2) * std::numbers::pi / static_cast<double>(length));
  const auto turns = cast(complex_of(ufunc("cos", {angles}), ufunc("sin", {angles})), dtype);
  const auto turned = Term(four_step(kind, reshape(x, shape), axis, rows, room)) * turns;
  const auto transformed = four_step(kind, turned, axis + 1, columns, room);
  return reshape(kept(swapaxes(transformed, along, along + 1)), x->shape);
}

}  // namespace headrace::fn
