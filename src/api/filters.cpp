#include <headrace/filters.hpp>

#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "functions/ndimage/filters.hpp"
#include "functions/signal/filter_design.hpp"
#include "functions/signal/filtering.hpp"
#include "functions/signal/spectra.hpp"
#include "graph/build/creation.hpp"

namespace headrace::ndimage {
namespace {

using enum fn::Pick;
using fn::Weighing;

fn::Weights weights_of(const Array& array) {
  LookaheadEvaluator evaluator;
  return fn::Weights::of(node_of(array), evaluator);
}

Array ranked(fn::Pick pick, const Array& x, const Neighbourhood& over,
             const FilterOptions& options) {
  return wrap(over.footprint
                  ? fn::rank_filter(pick, node_of(x), weights_of(*over.footprint), options)
                  : fn::rank_filter(pick, node_of(x), over.size, options));
}

Array morphology(fn::Pick pick, const Array& x, const std::optional<Array>& structure,
                 const MorphologyOptions& options, const std::optional<Array>& mask) {
  return wrap(fn::binary_morphology(
      pick, node_of(x), structure ? std::optional(weights_of(*structure)) : std::nullopt,
      node_or_null(mask), options));
}

}  // namespace

Array gaussian_filter(const Array& x, const std::vector<double>& sigma,
                      const FilterOptions& options, const GaussianOptions& gaussian) {
  return wrap(fn::gaussian_filter(node_of(x), sigma, gaussian, options));
}
Array uniform_filter(const Array& x, const Shape& size, const FilterOptions& options) {
  return wrap(fn::uniform_filter(node_of(x), size, options));
}
Array minimum_filter(const Array& x, const Neighbourhood& over, const FilterOptions& options) {
  return ranked(minimum, x, over, options);
}
Array maximum_filter(const Array& x, const Neighbourhood& over, const FilterOptions& options) {
  return ranked(maximum, x, over, options);
}
Array median_filter(const Array& x, const Neighbourhood& over, const FilterOptions& options) {
  return ranked(median, x, over, options);
}

Array correlate(const Array& x, const Array& weights, const FilterOptions& options) {
  return wrap(fn::weigh(Weighing::correlate, node_of(x), weights_of(weights), options));
}
Array convolve(const Array& x, const Array& weights, const FilterOptions& options) {
  return wrap(fn::weigh(Weighing::convolve, node_of(x), weights_of(weights), options));
}
Array correlate1d(const Array& x, const Array& weights, const FilterOptions& options) {
  return wrap(fn::weigh1d(Weighing::correlate, node_of(x), weights_of(weights), options));
}
Array convolve1d(const Array& x, const Array& weights, const FilterOptions& options) {
  return wrap(fn::weigh1d(Weighing::convolve, node_of(x), weights_of(weights), options));
}
Array sobel(const Array& x, std::int64_t axis, const FilterOptions& options) {
  return wrap(fn::sobel(node_of(x), axis, options));
}
Array laplace(const Array& x, const FilterOptions& options) {
  return wrap(fn::laplace(node_of(x), options));
}

Array binary_erosion(const Array& x, const std::optional<Array>& structure,
                     const MorphologyOptions& options, const std::optional<Array>& mask) {
  return morphology(minimum, x, structure, options, mask);
}
Array binary_dilation(const Array& x, const std::optional<Array>& structure,
                      const MorphologyOptions& options, const std::optional<Array>& mask) {
  return morphology(maximum, x, structure, options, mask);
}

}  // namespace headrace::ndimage

namespace headrace::signal {

Array butter(std::int64_t order, const std::vector<double>& frequencies, Band band, double fs) {
  const auto sos = fn::butter(order, frequencies, band, fs).sections();
  return wrap(graph::literal(sos, {std::ssize(sos) / 6, 6}));
}
Array firwin(std::int64_t taps, const std::vector<double>& cutoffs, const FirOptions& options) {
  return wrap(graph::literal(fn::firwin(taps, cutoffs, options), {taps}));
}
Array sosfilt(const Array& sos, const Array& x, std::int64_t axis) {
  LookaheadEvaluator evaluator;
  return wrap(fn::sosfilt(node_of(sos), node_of(x), axis, evaluator));
}
Array sosfiltfilt(const Array& sos, const Array& x, const FiltfiltOptions& options) {
  LookaheadEvaluator evaluator;
  return wrap(fn::sosfiltfilt(node_of(sos), node_of(x), options, evaluator));
}
Array resample_poly(const Array& x, std::int64_t up, std::int64_t down,
                    const ResampleOptions& options) {
  return wrap(fn::resample_poly(node_of(x), up, down, options));
}

Spectrum welch(const Array& x, const SpectrumOptions& options) {
  const auto found = fn::welch(node_of(x), options);
  return {wrap(found.frequencies), wrap(found.power)};
}
Spectrogram spectrogram(const Array& x, const SpectrumOptions& options) {
  const auto found = fn::spectrogram(node_of(x), options);
  return {wrap(found.frequencies), wrap(found.times), wrap(found.power)};
}

}  // namespace headrace::signal
