#include "functions/signal/spectra.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/errors.hpp"
#include "functions/fft/transforms.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/differences.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/selection/quantile.hpp"
#include "functions/signal/tapers.hpp"
#include "graph/alignment.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

constexpr std::int64_t most_overlapping_segments = 64;

/// As SciPy's spectra take it.
DType spectral_dtype(DType dtype) {
  const bool is_short = !is_inexact(dtype) && width(dtype) <= 2;
  return is_short || dtype == DType::float16 ? DType::float32
         : is_inexact(dtype)                 ? dtype
                                             : DType::float64;
}

/// It meets any other axis, so that spectra of unlike rates can still be compared bin by bin.
Axis made_axis(std::string name, NodePtr coordinate, const std::vector<Axis>& others) {
  while (std::ranges::count(others, name, &Axis::name) != 0) name += "_1";
  return {.name = std::move(name), .coordinate = std::move(coordinate), .by_position = true};
}

NodePtr along_itself(const Axis& axis) { return with_labels(axis.coordinate, {{axis}}); }

/// How signals are cut into segments. Those lie along the axis, and the frequencies along the next.
class Periodograms {
 public:
  Periodograms(const NodePtr& x, SpectrumOptions options, const Taper& window,
               std::int64_t overlap_divisor)
      : options_(std::move(options)),
        axis_(normal_axis(options_.axis, x->shape.size())),
        dtype_(spectral_dtype(x->dtype)),
        length_(options_.weights.empty() ? std::min(options_.nperseg.value_or(256), x->shape[axis_])
                                         : std::ssize(options_.weights)),
        hop_(length_ - options_.noverlap.value_or(length_ / overlap_divisor)),
        points_(options_.nfft.value_or(length_)),
        is_onesided_(options_.onesided && !is_complex(dtype_)) {
    if (length_ < 1 || length_ > longest_segment)
      fail<ProgramError>("a segment has 1 to {} samples, not {}", longest_segment, length_);
    if (!options_.weights.empty() &&
        (length_ > x->shape[axis_] || options_.nperseg.value_or(length_) != length_))
      fail<ProgramError>(
          "a window of {} weights must be as long as nperseg, and no longer than the signal",
          length_);
    if (hop_ < 1 || hop_ > length_ || points_ < length_)
      fail<ProgramError>("with segments of {0}, noverlap is from 0 to {1}, and nfft at least {0}",
                         length_, length_ - 1);
    if (count(x) > 1 && ceil_div(length_, hop_) > most_overlapping_segments)
      fail<ProgramError>("at most {} segments may overlap, not {}; take a smaller noverlap",
                         most_overlapping_segments, ceil_div(length_, hop_));
    if (!(options_.fs > 0)) fail<ProgramError>("fs must be positive, not {}", options_.fs);
    if (options_.weights.empty())
      options_.weights = periodic_taper(options_.window.value_or(window), length_);
  }

  Term amplitudes(const NodePtr& x) const {
    Term segments = segments_of(cast(without_labels(x), dtype_), axis_, length_, hop_);
    const auto within_segment = word_of(axis_ + 1);
    if (options_.detrend) segments = detrend(segments, within_segment, options_.linear_trend);
    return transform(is_onesided_ ? Fourier::Kind::from_real : Fourier::Kind::forward,
                     segments * along(literal(options_.weights, {length_}), segments),
                     {points_, within_segment});
  }

  /// Of the products of amplitudes, for a signal that is labelled as x is.
  Spectra averaged(const NodePtr& products, const NodePtr& x) const {
    const auto axis = word_of(axis_);
    const Term average =
        options_.median ? unbiased_median(products) : reduce("mean", products, {.axis = axis});
    const auto axes = with_frequencies(x);
    const auto power = average * along_axis(bin_scales(), axis_, axes.size());
    return {along_itself(axes[axis_]), {}, with_labels(power, {axes, {}, {}, {}, scalars_of(*x)})};
  }

  /// With the segments last.
  Spectra each(const NodePtr& values, const NodePtr& x) const {
    auto axes = with_frequencies(x);
    axes.push_back(made_axis(
        "time", (Term(iota(count(x))) * hop_ + static_cast<double>(length_) / 2) / options_.fs,
        axes));
    return {
        along_itself(axes[axis_]), along_itself(axes.back()),
        with_labels(moveaxis(values, {word_of(axis_)}, {-1}), {axes, {}, {}, {}, scalars_of(*x)})};
  }

  /// What the square of an amplitude is divided by.
  double window_power() const {
    const auto& weights = options_.weights;
    return options_.scaling == SpectrumOptions::Scaling::density
               ? options_.fs *
                     std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0)
               : std::pow(std::reduce(weights.begin(), weights.end()), 2);
  }
  /// From the squares of these to their power.
  Term scales(const NodePtr& amplitudes) const { return along(bin_scales(), amplitudes); }

 private:
  std::int64_t count(const NodePtr& x) const { return (x->shape[axis_] - length_) / hop_ + 1; }

  Term along(const NodePtr& line, const NodePtr& segments) const {
    return along_axis(cast(line, real_dtype(dtype_)), axis_ + 1, segments->shape.size());
  }

  std::vector<Axis> with_frequencies(const NodePtr& x) const {
    const Term spacing = 1 / options_.fs;
    auto axes = axes_of(*x);
    axes[axis_] = {};
    axes[axis_] = made_axis(
        "frequency", is_onesided_ ? rfftfreq(points_, spacing) : fftfreq(points_, spacing), axes);
    return axes;
  }

  NodePtr bin_scales() const {
    const double total = window_power();
    const Term bin = iota(is_onesided_ ? points_ / 2 + 1 : points_);
    // Each also stands for its negative, unless it is its own.
    return cast(
        where((bin > 0) & (2 * bin < points_), is_onesided_ ? 2 / total : 1 / total, 1 / total),
        real_dtype(dtype_));
  }

  NodePtr unbiased_median(const NodePtr& products) const {
    if (is_complex(products->dtype))
      return complex_of(unbiased_median(ufunc("real", {products})),
                        unbiased_median(ufunc("imag", {products})));
    // The median of so many exponential numbers, as a share of their mean. Later terms hardly
    // count.
    double bias = 1;
    const auto terms = (products->shape[axis_] - 1) / 2;
    const auto added = std::min<std::int64_t>(terms, 1 << 20);
    for (std::int64_t i = 1; i <= added; ++i) bias -= 1 / static_cast<double>(2 * i * (2 * i + 1));
    bias -= 1 / (4 * static_cast<double>(added) + 3) - 1 / (4 * static_cast<double>(terms) + 3);
    return Term(median(products, {.axis = word_of(axis_)})) / bias;
  }

  SpectrumOptions options_;
  std::size_t axis_;
  DType dtype_;
  std::int64_t length_;
  std::int64_t hop_;
  std::int64_t points_;
  bool is_onesided_;
};

Term power_of(const Term& amplitudes) { return ufunc("square", {ufunc("absolute", {amplitudes})}); }

/// With one shape and dtype. Zeros follow the shorter.
std::array<NodePtr, 2> matched(const NodePtr& x, const NodePtr& y, std::int64_t axis) {
  const auto rank = std::max(x->shape.size(), y->shape.size());
  const auto along = normal_axis(axis, rank);
  const auto dtype = spectral_dtype(common_dtype({x, y}));
  std::vector<NodePtr> both{cast(x, dtype), cast(y, dtype)};
  for (auto& each : both) {
    while (each->shape.size() < rank) each = expand_dims(each, {0});
  }
  require_aligned(both, AxisSet().set(along));
  const auto length = std::max(both[0]->shape[along], both[1]->shape[along]);
  for (auto& each : both) each = resized(each, along, length);
  const auto shape = broadcast_shapes(both);
  return {broadcast(both[0], shape), broadcast(both[1], shape)};
}

}  // namespace

NodePtr detrend(const NodePtr& x, std::int64_t axis, bool is_linear) {
  const auto along = normal_axis(axis, x->shape.size());
  const Term values = cast(x, is_inexact(x->dtype) ? x->dtype : DType::float64);
  const ReduceOptions over{.axis = axis, .keepdims = true};
  const auto length = static_cast<double>(x->shape[along]);
  if (!is_linear || length < 2) return values - reduce("mean", values, over);
  const Term time =
      along_axis(Term(iota(x->shape[along])) - (length - 1) / 2, along, x->shape.size());
  const auto wide = values * as_array(number(1.0));
  const auto slope = Term(reduce("sum", wide * time, over)) / (length * (length * length - 1) / 12);
  return with_axes((wide - reduce("mean", wide, over) - slope * time).as(values->dtype), *x,
                   axes_of(*x), units_of_spans(*x));
}

NodePtr hilbert(const NodePtr& x, std::optional<std::int64_t> length, std::int64_t axis) {
  if (is_complex(x->dtype)) fail<ProgramError>("hilbert takes real numbers");
  const auto along = normal_axis(axis, x->shape.size());
  const auto points = length.value_or(x->shape[along]);
  const auto dtype =
      x->dtype == DType::float16 || x->dtype == DType::float32 ? DType::float32 : DType::float64;
  const auto real = cast(without_labels(x), dtype);
  const Term spectrum = transform(Fourier::Kind::from_real, real, {points, axis});
  const Term bin = along_axis(iota(spectrum->shape[along]), along, x->shape.size());
  const Term turned =
      complex_of(ufunc("imag", {spectrum}), ufunc("negative", {ufunc("real", {spectrum})}));
  const auto analytic =
      complex_of(resized(real, along, points),
                 transform(Fourier::Kind::to_real, where((bin > 0) & (2 * bin < points), turned, 0),
                           {points, axis}));
  auto axes = axes_of(*x);
  if (points != x->shape[along]) axes[along] = {};
  return with_axes(analytic, *x, std::move(axes), {});
}

Spectra welch(const NodePtr& x, const SpectrumOptions& options) {
  const Periodograms segments(x, options, {"hann"}, 2);
  return segments.averaged(power_of(segments.amplitudes(x)), x);
}

Spectra csd(const NodePtr& x, const NodePtr& y, const SpectrumOptions& options) {
  const auto both = matched(x, y, options.axis);
  const Periodograms segments(both[0], options, {"hann"}, 2);
  return segments.averaged(
      Term(ufunc("conj", {segments.amplitudes(both[0])})) * segments.amplitudes(both[1]), both[0]);
}

Spectra coherence(const NodePtr& x, const NodePtr& y, const SpectrumOptions& options) {
  auto cross = csd(x, y, options);
  const auto own = [&](const NodePtr& each) { return without_labels(welch(each, options).power); };
  cross.power = power_of(cross.power) / own(x) / own(y);
  return cross;
}

Spectra spectrogram(const NodePtr& x, const SpectrumOptions& options, SpectrogramMode mode) {
  const Periodograms segments(x, options, {"tukey", 0.25}, 8);
  const auto amplitudes = segments.amplitudes(x);
  if (mode == SpectrogramMode::psd)
    return segments.each(power_of(amplitudes) * segments.scales(amplitudes), x);
  const auto scaled = amplitudes * (1 / std::sqrt(segments.window_power()));
  if (mode == SpectrogramMode::phase) {
    const auto frequencies = word_of(normal_axis(options.axis, x->shape.size()) + 1);
    return segments.each(unwrap(angle(scaled), frequencies, number(2 * std::numbers::pi)), x);
  }
  return segments.each(mode == SpectrogramMode::magnitude ? ufunc("absolute", {scaled})
                       : mode == SpectrogramMode::angle   ? angle(scaled)
                                                          : NodePtr(scaled),
                       x);
}

}  // namespace headrace::fn
