#include "functions/signal/spectra.hpp"

#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "functions/fft/transforms.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/signal/filter_design.hpp"

namespace headrace::fn {
namespace {

/// Each is a stage of the pass.
constexpr std::int64_t most_overlapping_segments = 64;
/// Its window is held whole.
constexpr std::int64_t longest_segment = 1 << 24;

/// The axis becomes two: which segment, and where in it.
NodePtr segments_of(NodePtr x, std::size_t axis, std::int64_t length, std::int64_t hop) {
  const auto count = (x->shape[axis] - length) / hop + 1;
  const auto layers = count == 1 ? 1 : ceil_div(length, hop);
  if (layers > most_overlapping_segments)
    fail<ProgramError>("at most {} segments may overlap, not {}; take a smaller noverlap",
                       most_overlapping_segments, layers);
  if (count == 1) hop = length;
  auto blocks = x->shape;
  blocks[axis] = hop;
  blocks.insert(blocks.begin() + axis, count + layers - 1);
  x = reshape(resized(x, axis, blocks[axis] * hop), blocks);
  std::vector<NodePtr> parts(layers);
  for (std::int64_t i = 0; i < layers; ++i)
    parts[i] = slice_axis(slice_axis(x, axis, {i, i + count}), axis + 1, {0, length - i * hop});
  return concatenate(parts, axis + 1);
}

/// The segments lie along the axis, and the frequencies along the next.
Spectra periodograms(const NodePtr& x, const SpectrumOptions& options, const Taper& window,
                     std::int64_t overlap_divisor) {
  const auto axis = normal_axis(options.axis, x->shape.size());
  const auto length = std::min(options.nperseg.value_or(256), x->shape[axis]);
  const auto overlap = options.noverlap.value_or(length / overlap_divisor);
  const auto points = options.nfft.value_or(length);
  if (length < 1 || length > longest_segment)
    fail<ProgramError>("a segment has 1 to {} samples, not {}", longest_segment, length);
  if (overlap < 0 || overlap >= length || points < length)
    fail<ProgramError>("with segments of {0}, noverlap is from 0 to {1}, and nfft at least {0}",
                       length, length - 1);
  if (!(options.fs > 0)) fail<ProgramError>("fs must be positive, not {}", options.fs);

  const bool is_short = !is_inexact(x->dtype) && width(x->dtype) <= 2;
  const auto dtype = is_short || x->dtype == DType::float16 ? DType::float32
                     : is_inexact(x->dtype)                 ? x->dtype
                                                            : DType::float64;
  Term segments = segments_of(cast(x, dtype), axis, length, length - overlap);
  const auto within_segment = static_cast<std::int64_t>(axis) + 1;
  if (options.detrend)
    segments = segments - reduce("mean", segments, {.axis = within_segment, .keepdims = true});
  const auto along = [&](const NodePtr& line) {
    return Term(along_axis(cast(line, real_dtype(dtype)), axis + 1, segments->shape.size()));
  };
  const auto weights = periodic_taper(options.window.value_or(window), length);
  const bool onesided = options.onesided && !is_complex(dtype);
  const Term amplitude =
      ufunc("absolute",
            {transform(onesided ? Fourier::Kind::from_real : Fourier::Kind::forward,
                       segments * along(literal(weights, {length})), {points, within_segment})});

  const double total =
      options.scaling == SpectrumOptions::Scaling::density
          ? options.fs * std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0)
          : std::pow(std::reduce(weights.begin(), weights.end()), 2);
  const Term bin = iota(amplitude->shape[axis + 1]);
  // Each also stands for its negative, unless it is its own.
  const auto share =
      where((bin > 0) & (2 * bin < points), onesided ? 2 / total : 1 / total, 1 / total);
  const Term spacing = 1 / options.fs;
  return {
      onesided ? rfftfreq(points, spacing) : fftfreq(points, spacing),
      (Term(iota(segments->shape[axis])) * (length - overlap) + static_cast<double>(length) / 2) /
          options.fs,
      Term(ufunc("square", {amplitude})) * along(share)};
}

}  // namespace

Spectra welch(const NodePtr& x, const SpectrumOptions& options) {
  auto spectra = periodograms(x, options, {"hann"}, 2);
  const auto axis = static_cast<std::int64_t>(normal_axis(options.axis, x->shape.size()));
  spectra.power = reduce("mean", spectra.power, {.axis = axis});
  return spectra;
}

Spectra spectrogram(const NodePtr& x, const SpectrumOptions& options) {
  auto spectra = periodograms(x, options, {"tukey", 0.25}, 8);
  const auto axis = static_cast<std::int64_t>(normal_axis(options.axis, x->shape.size()));
  spectra.power = moveaxis(spectra.power, {axis}, {-1});
  return spectra;
}

}  // namespace headrace::fn
