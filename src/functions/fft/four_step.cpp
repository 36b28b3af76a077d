// A line of n1 * n2 elements is a matrix. Transforming its columns, turning each element by its
// own angle, transforming its rows and transposing it transforms the line. A prime length has no
// such matrix, so its transform is first made a convolution, by Bluestein's method.
#include <cmath>
#include <numbers>

#include "functions/fft/transforms.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"

namespace headrace::fn {
namespace {

using Way = Fourier::Kind;

std::int64_t divisor_below(std::int64_t number, double bound) {
  auto divisor = std::max(1LL, std::llround(bound));
  while (number % divisor != 0) --divisor;
  return divisor;
}

/// The first step reads a few columns at a time, so with fewer rows it reads longer stretches.
std::int64_t rows_for(std::int64_t length, std::int64_t longest) {
  const auto few = divisor_below(length, std::sqrt(length) / 4);
  return length / few <= longest / 2 ? few : divisor_below(length, std::sqrt(length));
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

NodePtr on_circle(const Term& angles, DType dtype) {
  return cast(complex_of(ufunc("cos", {angles}), ufunc("sin", {angles})), dtype);
}

/// exp(2 pi i turns). An angle between -pi and pi loses little in the dtype's own precision.
NodePtr twiddles(const Term& turns, DType dtype) {
  return on_circle(
      cast((turns - ufunc("rint", {turns})) * (2 * std::numbers::pi), real_dtype(dtype)), dtype);
}

/// An even number of reals are half as many complex numbers. This turns the spectrum of those into
/// that of the reals, or back, given elements k and half - k of the one, from k = `first` on.
NodePtr untangled(const Term& own, const NodePtr& opposite, std::size_t axis, std::int64_t first,
                  std::int64_t length, double sign) {
  const Term k = along_axis(cast(iota(own->shape[axis]), DType::float64), axis, own->shape.size());
  const Term image = conjugated(opposite);
  const Term turned =
      twiddles(((k + first) * (1 / static_cast<double>(length)) + 0.25) * sign, own->dtype);
  return own + image + turned * (own - image);
}

NodePtr from_pairs(const NodePtr& x, std::size_t axis, const Limits& room) {
  const auto length = x->shape[axis];
  const auto pairs =
      complex_of(slice_axis(x, axis, {0, length, 2}), slice_axis(x, axis, {1, length, 2}));
  const auto z = four_step(Way::forward, pairs, axis, length / 2, room);
  const auto along = static_cast<std::int64_t>(axis);
  const Term even = ufunc("real", {slice_axis(z, axis, {0, 1})});
  const Term odd = ufunc("imag", {slice_axis(z, axis, {0, 1})});
  const auto rest = slice_axis(z, axis, {1});
  return concatenate({cast(even + odd, z->dtype),
                      Term(untangled(rest, flip(rest, along), axis, 1, length, -1)) * 0.5,
                      cast(even - odd, z->dtype)},
                     along);
}

NodePtr to_pairs(const NodePtr& spectrum, std::size_t axis, std::int64_t length,
                 const Limits& room) {
  const auto half = length / 2;
  const auto along = static_cast<std::int64_t>(axis);
  const Term k = along_axis(iota(half), axis, spectrum->shape.size());
  const auto from_real_end = [&](const NodePtr& part) {
    return where(k > 0, part, ufunc("real", {part}));
  };
  const auto z = four_step(
      Way::inverse,
      untangled(from_real_end(slice_axis(spectrum, axis, {0, half})),
                from_real_end(flip(slice_axis(spectrum, axis, {1}), along)), axis, 0, length, 1),
      axis, half, room);
  auto shape = spectrum->shape;
  shape[axis] = length;
  return reshape(stack_along({ufunc("real", {z}), ufunc("imag", {z})}, along + 1, {}), shape);
}

/// A prime length up to this takes the library little room.
constexpr std::int64_t longest_short_prime = 1024;

NodePtr by_chirps(Way kind, const NodePtr& x, std::size_t axis, std::int64_t length,
                  const Limits& room) {
  const auto chirp = [&](const Term& k, double sign) {
    // The squares are reduced exactly, in two steps where they would overflow.
    constexpr std::int64_t split = 1 << 20;
    const auto square = length < std::int64_t{1} << 31
                            ? k * k
                            : floor_divide(k, split) * k % (2 * length) * split + k % split * k;
    const auto turns = on_circle(
        square % (2 * length) * (sign * std::numbers::pi / static_cast<double>(length)), x->dtype);
    return Term(along_axis(turns, axis, x->shape.size()));
  };
  const double sign = kind == Way::forward ? -1 : 1;
  const auto padded = fast_length(2 * length - 1);
  const auto own = chirp(iota(length), sign);
  const Term place = iota(padded);
  const auto weights = chirp(minimum(minimum(place, padded - place), length), -sign) / padded;
  const auto spectrum = [&](const NodePtr& each) {
    return Term(four_step(Way::forward, each, axis, padded, room));
  };
  const auto product = spectrum(resized(own * x, axis, padded)) * spectrum(weights);
  return own * slice_axis(four_step(Way::inverse, product, axis, padded, room), axis, {0, length});
}

}  // namespace

NodePtr four_step(Fourier::Kind kind, const NodePtr& x, std::size_t axis, std::int64_t length,
                  const Limits& room) {
  const auto dtype = real_dtype(x->dtype) == DType::float32 ? DType::complex64 : DType::complex128;
  // On a CPU, a line is one worker's, and so is split sooner.
  const auto longest = std::clamp<std::int64_t>(room.window_bytes / 16 / width(dtype), 16,
                                                room.has_own_memory ? 1 << 27 : 1 << 22);
  const auto rows = length > longest ? rows_for(length, longest) : 1;
  if (rows == 1 && length <= std::max(longest, longest_short_prime))
    return unscaled_transform(kind, x, axis, length);
  if (kind >= Way::from_real && length % 2 == 0)
    return kind == Way::from_real ? from_pairs(x, axis, room) : to_pairs(x, axis, length, room);
  if (kind == Way::from_real)
    return slice_axis(four_step(Way::forward, cast(x, dtype), axis, length, room), axis,
                      {0, length / 2 + 1});
  if (kind == Way::to_real)
    return ufunc("real", {four_step(Way::inverse, mirrored(x, axis, length), axis, length, room)});
  if (rows == 1) return by_chirps(kind, x, axis, length, room);

  const auto columns = length / rows;
  const auto along = static_cast<std::int64_t>(axis);
  auto shape = x->shape;
  shape[axis] = columns;
  shape.insert(shape.begin() + along, rows);
  const auto numbers = [&](std::size_t which) {
    return Term(along_axis(cast(iota(shape[which]), DType::float64), which, shape.size()));
  };
  const auto turns = numbers(axis) * numbers(axis + 1) *
                     ((kind == Way::forward ? -1 : 1) / static_cast<double>(length));
  const auto turned =
      Term(four_step(kind, reshape(x, shape), axis, rows, room)) * twiddles(turns, dtype);
  const auto transformed = four_step(kind, turned, axis + 1, columns, room);
  return reshape(kept(swapaxes(transformed, along, along + 1)), x->shape);
}

}  // namespace headrace::fn
