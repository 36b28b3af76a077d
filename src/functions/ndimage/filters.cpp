#include "functions/ndimage/filters.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "core/errors.hpp"
#include "functions/ndimage/stencil_kernel.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/selection/keys.hpp"
#include "functions/signal/filter_design.hpp"
#include "graph/checks/intervals.hpp"

namespace headrace::fn {
namespace {

constexpr std::int64_t most_taps = 1 << 20;

/// The options, with one value for each axis that is filtered.
class Filtering {
 public:
  Filtering(const NodePtr& x, const FilterOptions& options)
      : rank_(x->shape.size()), options_(options), output_(options.output.value_or(x->dtype)) {
    if (x->dtype == DType::float16 || output_ == DType::float16)
      fail<ProgramError>("filters do not take float16; write float32(x) first");
    Shape listed(rank_);
    std::iota(listed.begin(), listed.end(), 0);
    normal_axes(options.axes, rank_);
    for (const auto axis : options.axes.listed.value_or(listed))
      axes_.push_back(normal_axis(axis, rank_));
    options_.mode = each(options.mode, "mode");
    options_.origin = each(options.origin, "origin");
  }

  std::size_t count() const { return axes_.size(); }
  DType output() const { return output_; }
  std::size_t axis(std::size_t i) const { return axes_[i]; }

  template <class T>
  std::vector<T> each(const std::vector<T>& values, std::string_view name) const {
    if (values.size() != 1 && values.size() != count())
      fail<ProgramError>("{} has {} values, and there are {} axes to filter", name, values.size(),
                         count());
    return values.size() == 1 ? std::vector<T>(count(), values[0]) : values;
  }

  /// A stencil without taps, over the ith axis alone.
  Stencil line(std::size_t i, std::int64_t size) const {
    Stencil stencil{.size = Shape(rank_, 1),
                    .before = Shape(rank_),
                    .mode = options_.mode[i],
                    .outside = options_.cval};
    place(stencil, i, size);
    return stencil;
  }

  /// Over all of them, with a tap for each value that is not zero.
  Stencil box(const Weights& weights) const {
    if (weights.shape.size() != count())
      fail<ProgramError>("a filter of shape {} does not suit {} axes", to_string(weights.shape),
                         count());
    if (std::ranges::count(options_.mode, options_.mode[0]) != std::ssize(options_.mode))
      fail<ProgramError>("this filter takes one mode for all axes");
    const auto all_alike = [](const auto& values) {
      return std::ranges::adjacent_find(values, std::not_equal_to<>()) == values.end();
    };
    // SciPy takes the filter's axes in rising order, whatever order they are listed in.
    if (!std::ranges::is_sorted(axes_) && !(all_alike(weights.shape) && all_alike(weights.values)))
      fail<ProgramError>("for this filter, list the axes in rising order");
    auto stencil = line(0, weights.shape[0]);
    for (std::size_t i = 1; i < count(); ++i) place(stencil, i, weights.shape[i]);
    const auto steps = pitches(stencil.size);
    for (std::int64_t flat = 0; flat < std::ssize(weights.values); ++flat) {
      if (std::abs(weights.values[flat]) <= DBL_EPSILON) continue;
      const auto position = unravel(flat, weights.shape);
      auto& tap = stencil.taps.emplace_back(Stencil::Tap{0, weights.values[flat]});
      for (std::size_t i = 0; i < count(); ++i) tap.at += position[i] * steps[axes_[i]];
    }
    std::ranges::sort(stencil.taps, {}, &Stencil::Tap::at);
    return stencil;
  }

 private:
  void place(Stencil& stencil, std::size_t i, std::int64_t size) const {
    if (size < 1 || size > most_taps)
      fail<ProgramError>("a filter's size is from 1 to {}, not {}", most_taps, size);
    const auto before = size / 2 + options_.origin[i];
    if (before < 0 || before >= size)
      fail<ProgramError>("the origin {} lies outside a filter of size {}", options_.origin[i],
                         size);
    stencil.size[axes_[i]] = size;
    stencil.before[axes_[i]] = before;
  }

  std::size_t rank_;
  FilterOptions options_;
  DType output_;
  std::vector<std::size_t> axes_;
};

/// Whether a weighted sum, when it is truncated, may lie beyond that dtype.
bool may_overflow(const Stencil& stencil, DType input, DType output) {
  auto values = Interval::of(input);
  if (stencil.mode == Boundary::constant) values = hull(values, {stencil.outside, stencil.outside});
  Interval sum;
  for (const auto& tap : stencil.taps) {
    for (const auto weight : {tap.weight, tap.weight * tap.mirror_sign}) {
      sum.low += std::min(weight * values.low, weight * values.high) / stencil.divisor;
      sum.high += std::max(weight * values.low, weight * values.high) / stencil.divisor;
    }
  }
  return !Interval{std::trunc(sum.low), std::trunc(sum.high)}.fits(output);
}

NodePtr filtered_by(Stencil stencil, const NodePtr& x, DType output) {
  if (stencil.kind == Stencil::Kind::weigh && is_integer(output) && !is_complex(x->dtype)) {
    // SciPy truncates and wraps in one step. Apart, each can be checked.
    const bool has_sign = std::ranges::any_of(
        stencil.taps, [](const auto& tap) { return tap.weight < 0 || tap.mirror_sign < 0; });
    const auto* function = has_sign ? "subtract" : "add";
    if (is_inexact(x->dtype) || (is_checked(function, output) && width(output) < 8 &&
                                 may_overflow(stencil, x->dtype, output))) {
      const auto sums =
          filtered_by(std::move(stencil), x, is_inexact(x->dtype) ? DType::float64 : DType::int64);
      return narrowed(cast(sums, DType::int64), output, function,
                      output == x->dtype ? "" : "ask for a wider `output`");
    }
  }
  if (element_count(x->shape) == 0) return cast(x, output);
  if (is_complex(x->dtype) || is_complex(output)) {
    if (!is_complex(output))
      fail<ProgramError>("the output of a complex array's filter is complex");
    const auto real = filtered_by(stencil, ufunc("real", {x}), real_dtype(output));
    stencil.outside = 0;
    return complex_of(real, filtered_by(stencil, ufunc("imag", {x}), real_dtype(output)));
  }
  auto input = as_array(x);
  std::vector<Index> inside(x->shape.size(), Slice{});
  if (stencil.mode == Boundary::wrap) {
    std::vector<Padding> widths;
    for (std::size_t axis = 0; axis < inside.size(); ++axis) {
      const auto before = stencil.before[axis];
      widths.push_back({before, stencil.size[axis] - 1 - before});
      inside[axis] = Slice{before, before + x->shape[axis]};
    }
    input = pad(input, widths, std::exchange(stencil.mode, Boundary::constant));
  }
  const auto result = index(apply_stencil(std::move(stencil), input, output, input->shape), inside);
  return with_axes_of(result, *x);
}

/// Pairs the taps that mirror each other, as SciPy does.
NodePtr correlate_line(Stencil stencil, const NodePtr& x, const std::vector<double>& weights,
                       DType output) {
  const auto size = std::ssize(weights);
  const auto mirrors = [&](int sign) {
    return size % 2 == 1 &&
           std::equal(weights.begin(), weights.begin() + size / 2, weights.rbegin(),
                      [&](double a, double b) { return std::abs(a - sign * b) <= DBL_EPSILON; });
  };
  const int sign = mirrors(1) ? 1 : mirrors(-1) ? -1 : 0;
  const auto first = sign == 0 ? size - 1 : size / 2;
  stencil.taps.push_back({first, weights[first]});
  for (std::int64_t at = 0; at < first; ++at) stencil.taps.push_back({at, weights[at], sign});
  return filtered_by(std::move(stencil), x, output);
}

void mirror(Weights& weights, Shape& origin) {
  std::ranges::reverse(weights.values);
  if (origin.size() == 1) origin.assign(weights.shape.size(), std::int64_t{origin[0]});
  for (std::size_t i = 0; i < std::min(origin.size(), weights.shape.size()); ++i)
    origin[i] = -origin[i] - (1 - weights.shape[i] % 2);
}

Stencil with_all_taps(Stencil line) {
  for (std::int64_t at = 0; at < element_count(line.size); ++at) line.taps.push_back({at});
  return line;
}

NodePtr pick_among(Pick pick, Stencil stencil, const NodePtr& keys, DType dtype) {
  const auto count = std::ssize(stencil.taps);
  if (count == 0) fail<ProgramError>("the footprint holds no element");
  stencil.kind = Stencil::Kind::rank;
  stencil.rank = pick == Pick::minimum ? 0 : pick == Pick::median ? count / 2 : count - 1;
  stencil.outside_key = key_of(stencil.outside, dtype);
  return filtered_by(std::move(stencil), keys, keys->dtype);
}

}  // namespace

Weights Weights::of(const NodePtr& node, Evaluator& evaluator) {
  return {node->shape, evaluator.reals(node, "a filter's weights")};
}

NodePtr weigh(Weighing way, const NodePtr& x, Weights weights, FilterOptions options) {
  if (way == Weighing::convolve) mirror(weights, options.origin);
  const Filtering filtering(x, options);
  if (filtering.count() == 0) fail<ProgramError>("there is no axis to filter");
  return filtered_by(filtering.box(weights), x, filtering.output());
}

NodePtr weigh1d(Weighing way, const NodePtr& x, Weights weights, FilterOptions options) {
  if (!options.axes.listed) options.axes = -1;
  if (way == Weighing::convolve) mirror(weights, options.origin);
  if (weights.shape.size() != 1 || options.axes.listed->size() != 1)
    fail<ProgramError>("this filter takes one axis, and weights that have one");
  const Filtering filtering(x, options);
  return correlate_line(filtering.line(0, weights.shape[0]), x, weights.values, filtering.output());
}

NodePtr gaussian_filter(const NodePtr& x, const std::vector<double>& sigma,
                        const GaussianOptions& gaussian, const FilterOptions& options) {
  const Filtering filtering(x, options);
  const auto sigmas = filtering.each(sigma, "sigma");
  const auto orders = filtering.each(gaussian.order, "order");
  auto result = x;
  for (std::size_t i = 0; i < filtering.count(); ++i) {
    if (!(sigmas[i] >= 0)) fail<ProgramError>("sigma cannot be {}", sigmas[i]);
    if (sigmas[i] <= 1e-15) continue;
    const double radius = gaussian.radius.empty()
                              ? std::floor(gaussian.truncate * sigmas[i] + 0.5)
                              : static_cast<double>(filtering.each(gaussian.radius, "radius")[i]);
    if (!(radius >= 0 && 2 * radius < most_taps))
      fail<ProgramError>("a Gaussian cannot have the radius {}", radius);
    const auto weights = gaussian_weights(sigmas[i], orders[i], static_cast<std::int64_t>(radius));
    result =
        correlate_line(filtering.line(i, std::ssize(weights)), result, weights, filtering.output());
  }
  return cast(result, filtering.output());
}

NodePtr uniform_filter(const NodePtr& x, const Shape& size, const FilterOptions& options) {
  const Filtering filtering(x, options);
  const auto sizes = filtering.each(size, "size");
  auto result = x;
  for (std::size_t i = 0; i < filtering.count(); ++i) {
    if (sizes[i] == 0 || sizes[i] == 1) continue;
    auto stencil = with_all_taps(filtering.line(i, sizes[i]));
    stencil.divisor = static_cast<double>(sizes[i]);
    result = filtered_by(std::move(stencil), result, filtering.output());
  }
  return cast(result, filtering.output());
}

NodePtr sobel(const NodePtr& x, std::int64_t axis, const FilterOptions& options) {
  const Filtering filtering(x, {{}, options.mode, options.cval, {0}, options.output});
  const auto along = normal_axis(axis, x->shape.size());
  auto result = correlate_line(filtering.line(along, 3), x, {-1, 0, 1}, filtering.output());
  for (std::size_t i = 0; i < filtering.count(); ++i) {
    if (i != along)
      result = correlate_line(filtering.line(i, 3), result, {1, 2, 1}, filtering.output());
  }
  return result;
}

NodePtr laplace(const NodePtr& x, const FilterOptions& options) {
  const Filtering filtering(x, options);
  auto result = cast(x, filtering.output());
  for (std::size_t i = 0; i < filtering.count(); ++i) {
    const auto bend = correlate_line(filtering.line(i, 3), x, {1, -2, 1}, filtering.output());
    result = i == 0 ? bend : ufunc("add", {result, bend});
  }
  return result;
}

NodePtr rank_filter(Pick pick, const NodePtr& x, const Shape& size, const FilterOptions& options) {
  const Filtering filtering(x, options);
  const auto sizes = filtering.each(size, "size");
  auto keys = to_keys(x);
  if (pick == Pick::median && !sizes.empty()) {
    if (!is_addressable(sizes) || element_count(sizes) > most_taps)
      fail<ProgramError>("a filter may have from 1 to {} elements, not {}", most_taps,
                         to_string(sizes));
    keys = pick_among(pick, filtering.box({sizes, std::vector<double>(element_count(sizes), 1)}),
                      keys, x->dtype);
  }
  for (std::size_t i = 0; pick != Pick::median && i < filtering.count(); ++i) {
    if (sizes[i] != 1)
      keys = pick_among(pick, with_all_taps(filtering.line(i, sizes[i])), keys, x->dtype);
  }
  return cast(from_keys(keys, x->dtype), filtering.output());
}

NodePtr rank_filter(Pick pick, const NodePtr& x, const Weights& footprint,
                    const FilterOptions& options) {
  const Filtering filtering(x, options);
  if (footprint.shape.size() == filtering.count() && std::ranges::count(footprint.values, 0.0) == 0)
    return rank_filter(pick, x, footprint.shape, options);
  if (filtering.count() == 0) fail<ProgramError>("there is no axis to filter");
  return cast(from_keys(pick_among(pick, filtering.box(footprint), to_keys(x), x->dtype), x->dtype),
              filtering.output());
}

NodePtr binary_morphology(Pick pick, const NodePtr& x, std::optional<Weights> structure,
                          const NodePtr& mask, const MorphologyOptions& options) {
  constexpr std::int64_t most_iterations = 256;
  if (options.iterations < 1 || options.iterations > most_iterations)
    fail<ProgramError>("iterations must be from 1 to {}, not {}", most_iterations,
                       options.iterations);
  FilterOptions filter{
      options.axes, {Boundary::constant}, options.border_value ? 1.0 : 0.0, options.origin};
  auto result = cast(x, DType::boolean);
  if (!structure) {
    // The centre, and its neighbours along each axis.
    const Shape shape(std::min<std::size_t>(12, Filtering(result, filter).count()), 3);
    structure = {shape, std::vector<double>(element_count(shape))};
    const auto centre = element_count(shape) / 2;
    structure->values[centre] = 1;
    for (const auto step : pitches(shape))
      structure->values[centre - step] = structure->values[centre + step] = 1;
  }
  if (mask && mask->shape != x->shape)
    fail<ProgramError>("a mask of shape {} does not suit an array of {}", to_string(mask->shape),
                       to_string(x->shape));
  if (pick == Pick::maximum) mirror(*structure, filter.origin);
  for (std::int64_t i = 0; i < options.iterations; ++i) {
    const auto next = rank_filter(pick, result, *structure, filter);
    result = mask ? ufunc("where", {mask, next, result}) : next;
  }
  return result;
}

}  // namespace headrace::fn
