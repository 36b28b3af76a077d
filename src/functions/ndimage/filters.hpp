// Builders of `scipy.ndimage`'s filters, with its order of operations, so that integer results are
// rounded as there: after each axis.
#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

/// Weights or a footprint, with an axis for each that is filtered.
struct Weights {
  Shape shape;
  std::vector<double> values;

  static Weights of(const NodePtr& node, Evaluator& evaluator);
};

/// Mirrors the weights, which turns a correlation into a convolution.
enum class Weighing : std::uint8_t { correlate, convolve };

NodePtr weigh(Weighing way, const NodePtr& x, Weights weights, FilterOptions options);
/// Along the one axis of the options, or the last.
NodePtr weigh1d(Weighing way, const NodePtr& x, Weights weights, FilterOptions options);
NodePtr gaussian_filter(const NodePtr& x, const std::vector<double>& sigma,
                        const GaussianOptions& gaussian, const FilterOptions& options);
NodePtr uniform_filter(const NodePtr& x, const Shape& size, const FilterOptions& options);
NodePtr sobel(const NodePtr& x, std::int64_t axis, const FilterOptions& options);
NodePtr laplace(const NodePtr& x, const FilterOptions& options);

enum class Pick : std::uint8_t { minimum, median, maximum };

NodePtr rank_filter(Pick pick, const NodePtr& x, const Shape& size, const FilterOptions& options);
NodePtr rank_filter(Pick pick, const NodePtr& x, const Weights& footprint,
                    const FilterOptions& options);
/// Erosion picks the minimum, and dilation the maximum. Only where `mask` is true, if there is one.
NodePtr binary_morphology(Pick pick, const NodePtr& x, std::optional<Weights> structure,
                          const NodePtr& mask, const MorphologyOptions& options);

}  // namespace headrace::fn
