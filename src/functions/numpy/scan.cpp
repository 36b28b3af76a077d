#include "functions/numpy/scan.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "functions/ndimage/stencil_kernel.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan_kernel.hpp"
#include "functions/signal/filter_design.hpp"
#include "ops/promotion.hpp"

namespace headrace::fn {
namespace {

NodePtr run_scan(Scan scan, const NodePtr& x) {
  if (element_count(x->shape) == 0) return x;
  return make({.operation = KernelCall{std::make_shared<ScanKernel>(std::move(scan), *x)},
               .arguments = {x},
               .dtype = x->dtype,
               .shape = x->shape,
               .labels = merged_labels({x})});
}

NodePtr accumulate(Scan::Kind kind, const NodePtr& x, std::optional<std::int64_t> axis,
                   std::optional<DType> dtype) {
  const auto values = axis && !x->shape.empty() ? x : reshape(as_array(x), {-1});
  const auto natural = is_inexact(x->dtype)                          ? x->dtype
                       : kind_of(x->dtype) == Kind::unsigned_integer ? DType::uint64
                                                                     : DType::int64;
  const auto result = dtype.value_or(natural);
  // Signed integers wrap as unsigned ones do.
  const auto wide = is_complex(result)   ? DType::complex128
                    : is_inexact(result) ? DType::float64
                                         : DType::uint64;
  return cast(run_scan({kind, normal_axis(axis.value_or(0), values->shape.size())},
                       cast(cast(values, result), wide)),
              result);
}

Scan sections_of(const NodePtr& sos, std::size_t axis, Evaluator& evaluator) {
  if (sos->shape.empty() || sos->shape.size() > 2 || sos->shape.back() != 6 || sos->shape[0] == 0 ||
      sos->shape[0] > Scan::most_sections)
    fail<ProgramError>(
        "sos has a row of 6 for each of up to {} sections, as butter(..., output='sos') gives, "
        "not the shape {}",
        Scan::most_sections, to_string(sos->shape));
  const auto numbers = evaluator.reals(sos, "sos");
  Scan scan{Scan::Kind::filter, axis};
  for (const auto* row = numbers.data(); row != numbers.data() + numbers.size(); row += 6) {
    if (row[3] != 1) fail<ProgramError>("sos[:, 3] must be all ones");
    scan.sections.push_back({row[0], row[1], row[2], row[4], row[5]});
  }
  return scan;
}

/// A linear filter with real coefficients treats the parts of complex numbers apart.
template <class Filter>
NodePtr filter_parts(const NodePtr& x, Filter filter) {
  if (!is_complex(x->dtype)) return filter(as_array(x));
  const auto real = filter(ufunc("real", {x}));
  return complex_of(real, filter(ufunc("imag", {x})));
}

DType filtered_dtype(const NodePtr& sos, const NodePtr& x) {
  const auto dtype = ops::promote(sos->dtype, x->dtype);
  return is_inexact(dtype) && dtype != DType::float16 ? dtype : DType::float64;
}

NodePtr extended(const NodePtr& x, std::size_t axis, std::int64_t width,
                 FiltfiltOptions::Extension kind) {
  using Extension = FiltfiltOptions::Extension;
  if (kind != Extension::odd) {
    std::vector<Padding> widths(x->shape.size());
    widths[axis] = {width, width};
    return pad(x, widths, kind == Extension::even ? Boundary::mirror : Boundary::nearest);
  }
  const auto side = [&](const Slice& end, const Slice& inside) {
    return 2 * Term(slice_axis(x, axis, end)) - slice_axis(x, axis, inside);
  };
  return concatenate({side({0, 1}, {width, 0, -1}), x, side({-1}, {-2, -2 - width, -1})}, axis);
}

}  // namespace

NodePtr cumsum(const NodePtr& x, std::optional<std::int64_t> axis, std::optional<DType> dtype) {
  return accumulate(Scan::Kind::sum, x, axis, dtype);
}

NodePtr cumprod(const NodePtr& x, std::optional<std::int64_t> axis, std::optional<DType> dtype) {
  return accumulate(Scan::Kind::product, x, axis, dtype);
}

NodePtr sosfilt(const NodePtr& sos, const NodePtr& x, std::int64_t axis, Evaluator& evaluator) {
  const auto scan = sections_of(sos, normal_axis(axis, x->shape.size()), evaluator);
  return cast(
      filter_parts(x,
                   [&](const NodePtr& part) { return run_scan(scan, cast(part, DType::float64)); }),
      filtered_dtype(sos, x));
}

NodePtr sosfiltfilt(const NodePtr& sos, const NodePtr& x, const FiltfiltOptions& options,
                    Evaluator& evaluator) {
  const auto axis = normal_axis(options.axis, x->shape.size());
  auto scan = sections_of(sos, axis, evaluator);
  // Each run starts as if its first element had been there for ever.
  double level = 1;
  for (auto& [b0, b1, b2, a1, a2, first, second] : scan.sections) {
    const double gain = (b0 + b1 + b2) / (1 + a1 + a2);
    second = level * (b2 - a2 * gain);
    first = level * (b1 - a1 * gain) + second;
    level *= gain;
  }
  const auto zeros = [&](std::size_t column) {
    return std::ranges::count_if(scan.sections,
                                 [&](const auto& section) { return section[column] == 0; });
  };
  const auto taps = 2 * std::ssize(scan.sections) + 1 - std::min(zeros(2), zeros(4));
  const auto width =
      options.padtype == FiltfiltOptions::Extension::none ? 0 : options.padlen.value_or(3 * taps);
  if (width < 0 || x->shape[axis] <= width)
    fail<ProgramError>("padlen, which is {}, must be less than the {} elements along axis {}",
                       width, x->shape[axis], axis);
  const auto result = filter_parts(x, [&](const NodePtr& part) {
    const auto ends =
        extended(cast(part, part->dtype == DType::float32 ? part->dtype : DType::float64), axis,
                 width, options.padtype);
    const auto forth = run_scan(scan, cast(ends, DType::float64));
    return slice_axis(flip(run_scan(scan, flip(forth, options.axis)), options.axis), axis,
                      {width, width + x->shape[axis]});
  });
  const auto typed = cast(result, filtered_dtype(sos, x));
  return with_axes_of(typed, *x);
}

NodePtr resample_poly(const NodePtr& x, std::int64_t up, std::int64_t down,
                      const ResampleOptions& options) {
  const auto axis = normal_axis(options.axis, x->shape.size());
  if (up < 1 || down < 1)
    fail<ProgramError>("up and down must be 1 or more, not {} and {}", up, down);
  const auto common = std::gcd(up, down);
  Stencil stencil{.kind = Stencil::Kind::resample,
                  .size = Shape(x->shape.size(), 1),
                  .before = Shape(x->shape.size()),
                  .outside = options.cval,
                  .up = up / common,
                  .down = down / common};
  const auto rate = std::max(stencil.up, stencil.down);
  if (rate == 1) return as_array(x);
  if (rate > 50000)
    fail<ProgramError>("up and down may be at most 50000, once their common factor is gone");
  const auto real = real_dtype(x->dtype) == DType::float32 || x->dtype == DType::float16
                        ? DType::float32
                        : DType::float64;
  const auto taps = !options.taps.empty()
                        ? options.taps
                        : firwin(20 * rate + 1, {1 / static_cast<double>(rate)}, {options.window});
  for (const double tap : taps) stencil.taps.push_back({0, tap * static_cast<double>(stencil.up)});
  stencil.before.back() = (std::ssize(taps) - 1) / 2;
  check_shape({x->shape[axis], stencil.up});
  const auto last = moveaxis(x, {options.axis}, {-1});
  auto shape = last->shape;
  shape.back() = ceil_div(shape.back() * stencil.up, stencil.down);
  auto labels = axes_of(*last);
  labels.back() = labels.back().with({});
  const auto result = filter_parts(last, [&](const NodePtr& part) {
    auto own = element_count(shape) == 0 ? full(shape, whole_number(0), real)
                                         : apply_stencil(stencil, part, real, shape);
    stencil.outside = 0;
    return own;
  });
  return moveaxis(x->labels ? with_labels(result, {labels}) : result, {-1}, {options.axis});
}

}  // namespace headrace::fn
