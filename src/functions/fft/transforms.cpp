#include "functions/fft/transforms.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/errors.hpp"
#include "functions/numpy/layout.hpp"

namespace headrace::fn {
namespace {

using Way = Fourier::Kind;

DType complex_dtype(DType dtype) {
  const bool single = is_inexact(dtype) && item_bytes(real_dtype(dtype)) <= 4;
  return single ? DType::complex64 : DType::complex128;
}

Shape listed_axes(const Axes& axes, std::size_t count) {
  Shape last(count);
  std::iota(last.begin(), last.end(), -static_cast<std::int64_t>(count));
  return axes.listed.value_or(last);
}

NodePtr frequencies(const Term& numbers, std::int64_t n, const NodePtr& spacing) {
  if (n < 1) fail<ProgramError>("there are no frequencies of {} samples", n);
  return numbers * (1.0 / (Term(n) * spacing));
}

NodePtr shifted(const NodePtr& x, const Axes& axes, std::int64_t way) {
  auto result = as_array(x);
  for (const auto listed : listed_axes(axes, x->shape.size())) {
    const auto axis = normal_axis(listed, x->shape.size());
    result = rotated(result, axis, (x->shape[axis] + (way > 0 ? 1 : 0)) / 2);
  }
  return result;
}

NodePtr raised_cosine(std::int64_t count, double mean, double swing) {
  if (count < 2) return full({std::max<std::int64_t>(count, 0)}, number(1.0), {});
  const auto from_middle = 2 * Term(iota(count)) + (1 - count);
  return mean + swing * Term(ufunc("cos", {std::numbers::pi * from_middle / (count - 1)}));
}

}  // namespace

NodePtr unscaled_transform(Fourier::Kind kind, const NodePtr& x, std::size_t axis,
                           std::int64_t length) {
  const auto dtype =
      kind == Way::to_real ? real_dtype(complex_dtype(x->dtype)) : complex_dtype(x->dtype);
  auto shape = x->shape;
  shape[axis] = kind == Way::from_real ? length / 2 + 1 : length;
  check_shape(shape);
  if (element_count(shape) == 0) return full(shape, whole_number(0), dtype);
  if (length == 1) return kind == Way::to_real ? ufunc("real", {x}) : cast(x, dtype);
  return call(std::make_shared<FourierKernel>(Fourier{kind, axis}, *x, dtype, shape), {x});
}

NodePtr transform(Fourier::Kind kind, const NodePtr& x, const FftOptions& options) {
  const auto axis = normal_axis(options.axis, x->shape.size());
  const auto n =
      options.n.value_or(kind == Way::to_real ? 2 * (x->shape[axis] - 1) : x->shape[axis]);
  if (n < 1) fail<ProgramError>("a transform needs at least one point, not {}", n);
  if (kind == Way::from_real && is_complex(x->dtype))
    fail<ProgramError>("rfft takes real numbers, not {}; use fft", to_string(x->dtype));
  const auto dtype = complex_dtype(x->dtype);
  const auto lines = resized(cast(x, kind == Way::from_real ? real_dtype(dtype) : dtype), axis,
                             kind == Way::to_real ? n / 2 + 1 : n);
  Term result = unscaled_transform(kind, lines, axis, n);
  const bool forward = kind == Way::forward || kind == Way::from_real;
  if (options.norm == FftNorm::ortho) {
    result = result * (1 / std::sqrt(static_cast<double>(n)));
  } else if (forward == (options.norm == FftNorm::forward)) {
    result = result * (1 / static_cast<double>(n));
  }
  if (kind == Way::to_real && x->dtype == DType::float16) result = result.as(x->dtype);
  auto axes = axes_of(*x);
  axes[axis] = {};
  return x->labels ? with_labels(result, {std::move(axes)}) : NodePtr(result);
}

NodePtr transform_axes(Fourier::Kind kind, const NodePtr& x, const FftnOptions& options) {
  const auto axes = listed_axes(options.axes, options.s ? options.s->size() : x->shape.size());
  if (options.s && options.s->size() != axes.size())
    fail<ProgramError>("{} lengths do not suit {} axes", options.s->size(), axes.size());
  if (axes.empty() && kind >= Way::from_real) fail<ProgramError>("this needs at least one axis");
  auto result = as_array(x);
  const auto step = [&](Way way, std::size_t i) {
    auto n = options.s ? std::optional((*options.s)[i]) : std::nullopt;
    if (n == -1) n = x->shape[normal_axis(axes[i], x->shape.size())];
    result = transform(way, result, {n, axes[i], options.norm});
  };
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (kind == Way::to_real) {
      step(i + 1 == axes.size() ? kind : Way::inverse, i);
    } else {
      step(kind == Way::from_real && i > 0 ? Way::forward : kind, axes.size() - 1 - i);
    }
  }
  return result;
}

std::int64_t next_fast_len(std::int64_t least, std::span<const std::int64_t> odd_primes) {
  auto best = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(least));
  if (odd_primes.empty()) return best;
  for (std::int64_t factor = 1; factor < best; factor *= odd_primes.back())
    best = std::min(best, factor * next_fast_len(ceil_div(least, factor),
                                                 odd_primes.first(odd_primes.size() - 1)));
  return best;
}

std::int64_t fast_length(std::int64_t least) {
  return 2 * next_fast_len(ceil_div(least, 2), Shape{3, 5});
}

NodePtr fftfreq(std::int64_t n, const NodePtr& spacing) {
  const Term numbers = iota(std::max<std::int64_t>(n, 0));
  return frequencies(where(numbers < ceil_div(n, 2), numbers, numbers - n), n, spacing);
}

NodePtr rfftfreq(std::int64_t n, const NodePtr& spacing) {
  return frequencies(iota(std::max<std::int64_t>(n, 0) / 2 + 1), n, spacing);
}

NodePtr fftshift(const NodePtr& x, const Axes& axes) { return shifted(x, axes, 1); }
NodePtr ifftshift(const NodePtr& x, const Axes& axes) { return shifted(x, axes, -1); }
NodePtr hanning(std::int64_t count) { return raised_cosine(count, 0.5, 0.5); }
NodePtr hamming(std::int64_t count) { return raised_cosine(count, 0.54, 0.46); }

}  // namespace headrace::fn
