#include "functions/signal/filtering.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "functions/ndimage/filters.hpp"
#include "functions/ndimage/stencil_kernel.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/signal/filter_design.hpp"
#include "ops/promotion.hpp"

namespace headrace::fn {
namespace {

Scan sections_of(const NodePtr& sos, std::size_t axis, Evaluator& evaluator) {
  if (sos->shape.empty() || sos->shape.size() > 2 || sos->shape.back() != 6 || sos->shape[0] == 0 ||
      (sos->shape.size() == 2 && sos->shape[0] > Scan::most_delays / 2))
    fail<ProgramError>(
        "sos has a row of 6 for each of up to {} sections, as butter(..., output='sos') gives, "
        "not the shape {}",
        Scan::most_delays / 2, to_string(sos->shape));
  const auto numbers = evaluator.reals(sos, "sos");
  Scan scan{Scan::Kind::filter, axis};
  for (const auto* row = numbers.data(); row != numbers.data() + numbers.size(); row += 6) {
    if (row[3] != 1) fail<ProgramError>("sos[:, 3] must be all ones");
    scan.sections.insert(scan.sections.end(), {row[0], row[1], row[2], row[4], row[5], 0, 0});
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

/// Whether a run starts at rest, or as if its first element had been there for ever.
enum class Outset : std::uint8_t { rest, steady };

NodePtr through_taps(const std::vector<double>& taps, const NodePtr& x, std::size_t axis,
                     Outset outset) {
  const auto count = std::ssize(taps);
  return weigh1d(Weighing::convolve, x, {{count}, taps},
                 {.axes = word_of(axis),
                  .mode = {outset == Outset::rest ? Boundary::constant : Boundary::nearest},
                  .origin = {-(count / 2)},
                  .output = DType::float64});
}

/// Takes real numbers, and gives float64.
NodePtr through(const Transfer& filter, const NodePtr& x, std::size_t axis, Outset outset) {
  if (std::ranges::count(filter.a, 0.0) == filter.order())
    return through_taps(filter.b, x, axis, outset);
  if (filter.order() > Scan::most_delays)
    fail<ProgramError>("a recursive filter's order is at most {}, not {}", Scan::most_delays,
                       filter.order());
  Scan scan{Scan::Kind::filter, axis, std::max<std::int64_t>(filter.order(), 2), {filter.b[0]}};
  const auto add = [&](std::span<const double> numbers) {
    scan.sections.insert(scan.sections.end(), numbers.begin(), numbers.end());
    scan.sections.resize(scan.sections.size() + scan.order - numbers.size());
  };
  add(std::span(filter.b).subspan(1));
  add(std::span(filter.a).subspan(1));
  add(outset == Outset::steady ? filter.steady_delays() : std::vector<double>());
  return run_scan(std::move(scan), cast(x, DType::float64));
}

/// `run` filters real numbers from a steady start.
template <class Run>
NodePtr forth_and_back(const NodePtr& x, const FiltfiltOptions& options, std::int64_t taps,
                       DType coefficients, Run run) {
  const auto axis = normal_axis(options.axis, x->shape.size());
  const auto width =
      options.padtype == FiltfiltOptions::Extension::none ? 0 : options.padlen.value_or(3 * taps);
  if (width < 0 || x->shape[axis] <= width)
    fail<ProgramError>("padlen, which is {}, must be less than the {} elements along axis {}",
                       width, x->shape[axis], axis);
  const auto result = filter_parts(x, [&](const NodePtr& part) {
    const auto ends =
        extended(cast(part, part->dtype == DType::float32 ? part->dtype : DType::float64), axis,
                 width, options.padtype);
    return slice_axis(flip(run(flip(run(ends), options.axis)), options.axis), axis,
                      {width, width + x->shape[axis]});
  });
  return with_axes_of(cast(result, filtered_dtype(coefficients, x)), *x);
}

}  // namespace

DType filtered_dtype(DType coefficients, const NodePtr& x) {
  const auto dtype = ops::promote(coefficients, x->dtype);
  return is_inexact(dtype) && dtype != DType::float16 ? dtype : DType::float64;
}

Transfer::Transfer(const NodePtr& numerator, const NodePtr& denominator, Evaluator& evaluator)
    : b(evaluator.reals(numerator, "b")),
      a(evaluator.reals(denominator, "a")),
      dtype(ops::promote(numerator->dtype, denominator->dtype)) {
  if (numerator->shape.size() > 1 || denominator->shape.size() > 1 || b.empty() || a.empty())
    fail<ProgramError>(
        "b and a each have one axis and are not empty, unlike the shapes {} and {}; sections go to "
        "sosfilt",
        to_string(numerator->shape), to_string(denominator->shape));
  const double first = a[0];
  if (first == 0) fail<ProgramError>("a[0] cannot be 0");
  const auto length = std::max(a.size(), b.size());
  for (auto* numbers : {&a, &b}) {
    numbers->resize(length);
    for (auto& number : *numbers) number /= first;
  }
}

std::vector<double> Transfer::steady_delays() const {
  const double feedback = std::accumulate(a.begin(), a.end(), 0.0);
  if (feedback == 0) fail<ProgramError>("a filter whose a adds up to 0 has no steady state");
  const double gain = std::accumulate(b.begin(), b.end(), 0.0) / feedback;
  std::vector<double> delays(order());
  double later = 0;
  for (auto k = order(); k > 0; --k) delays[k - 1] = later += b[k] - a[k] * gain;
  return delays;
}

NodePtr lfilter(const Transfer& filter, const NodePtr& x, std::int64_t axis) {
  const auto along = normal_axis(axis, x->shape.size());
  const auto run = [&](const NodePtr& part) { return through(filter, part, along, Outset::rest); };
  return with_axes_of(cast(filter_parts(x, run), filtered_dtype(filter.dtype, x)), *x);
}

/// The delays act as an input that goes through the denominator alone.
std::array<NodePtr, 2> lfilter(const Transfer& filter, const NodePtr& x, std::int64_t axis,
                               const NodePtr& delays) {
  const auto along = normal_axis(axis, x->shape.size());
  const auto length = x->shape[along];
  const auto order = filter.order();
  auto shape = x->shape;
  shape[along] = order;
  if (delays->shape.size() != shape.size() || delays->shape[along] != order)
    fail<ProgramError>("zi needs the shape {}, not {}", to_string(shape), to_string(delays->shape));
  const auto given = resized(broadcast(without_labels(delays), shape), along, length + order);
  const auto weighed = [&](const std::vector<double>& taps, const NodePtr& signal) {
    return Term(filter_parts(without_labels(signal), [&](const NodePtr& part) {
      return through_taps(taps, part, along, Outset::rest);
    }));
  };
  auto feedback = filter;
  std::ranges::fill(feedback.b, 0);
  feedback.b[0] = 1;
  const auto y =
      lfilter(feedback, weighed(filter.b, x) + slice_axis(given, along, {0, length}), axis);
  const auto last = std::min(length, order);
  const auto ringing = [&](const std::vector<double>& taps, const NodePtr& signal) {
    const auto end = resized(slice_axis(signal, along, {length - last}), along, last + order);
    return Term(slice_axis(weighed(taps, end), along, {last}));
  };
  const auto dtype = filtered_dtype(ops::promote(filter.dtype, delays->dtype), x);
  return {with_axes_of(cast(y, dtype), *x),
          cast(ringing(filter.b, x) - ringing(filter.a, y) + slice_axis(given, along, {length}),
               dtype)};
}

NodePtr filtfilt(const Transfer& filter, const NodePtr& x, const FiltfiltOptions& options) {
  const auto axis = normal_axis(options.axis, x->shape.size());
  return forth_and_back(x, options, filter.order() + 1, filter.dtype, [&](const NodePtr& part) {
    return through(filter, part, axis, Outset::steady);
  });
}

NodePtr sosfilt(const NodePtr& sos, const NodePtr& x, std::int64_t axis, Evaluator& evaluator) {
  const auto scan = sections_of(sos, normal_axis(axis, x->shape.size()), evaluator);
  return cast(
      filter_parts(x,
                   [&](const NodePtr& part) { return run_scan(scan, cast(part, DType::float64)); }),
      filtered_dtype(sos->dtype, x));
}

NodePtr sosfiltfilt(const NodePtr& sos, const NodePtr& x, const FiltfiltOptions& options,
                    Evaluator& evaluator) {
  auto scan = sections_of(sos, normal_axis(options.axis, x->shape.size()), evaluator);
  double level = 1;
  std::array<std::int64_t, 2> first_order{};  // How many numerators are, and denominators.
  for (std::int64_t i = 0; i < scan.section_count(); ++i) {
    auto* c = &scan.sections[7 * i];
    const double gain = (c[0] + c[1] + c[2]) / (1 + c[3] + c[4]);
    c[6] = level * (c[2] - c[4] * gain);
    c[5] = level * (c[1] - c[3] * gain) + c[6];
    level *= gain;
    first_order = {first_order[0] + (c[2] == 0 ? 1 : 0), first_order[1] + (c[4] == 0 ? 1 : 0)};
  }
  const auto taps = 2 * scan.section_count() + 1 - std::min(first_order[0], first_order[1]);
  return forth_and_back(x, options, taps, sos->dtype, [&](const NodePtr& part) {
    return run_scan(scan, cast(part, DType::float64));
  });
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
