// Filtered back-projection, its forward operator, and the axis of rotation.
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "functions/fft/transforms.hpp"
#include "functions/imaging/rays.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/registry/function.hpp"

namespace headrace::fn {
namespace {

using std::numbers::pi;

/// A column's place is then exact to a hundredth of a pixel in single precision.
constexpr std::int64_t most_columns = 1 << 15;

enum class RayFilter : std::uint8_t { none, ramp, shepp_logan, cosine, hamming, hann };

double sinc(double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); }

/// scikit-image's, for the frequencies from 0 to half of an even period.
std::vector<double> filter_gains(RayFilter filter, std::int64_t period) {
  std::vector<double> gains(period / 2 + 1, 1);
  if (filter == RayFilter::none) return gains;
  const auto size = static_cast<double>(period);
  std::vector<double> cosines(period);
  for (std::int64_t i = 0; i < period; ++i)
    cosines[i] = std::cos(2 * pi * static_cast<double>(i) / size);
  std::vector<double> taps;
  for (std::int64_t lag = 1; lag <= period / 2; lag += 2)
    taps.push_back((2 * lag == period ? -2 : -4) / std::pow(pi * static_cast<double>(lag), 2));
  for (std::int64_t k = 0; k <= period / 2; ++k) {
    // The transform of the ramp's taps, which unlike |f| leaves no offset in the image.
    double gain = 0.5;
    auto at = k;
    for (const double tap : taps) {
      gain += tap * cosines[at];
      at += 2 * k - (at + 2 * k >= period ? period : 0);
    }
    // NumPy's windows are symmetric about half a sample from the middle.
    const auto swing = [&](std::int64_t index) {
      return std::cos(2 * pi * static_cast<double>(index % period) / (size - 1));
    };
    const double both = (swing(period / 2 + k) + swing(period / 2 - k)) / 2;
    const double frequency = static_cast<double>(k) / size;
    gains[k] = gain * (filter == RayFilter::shepp_logan ? sinc(frequency)
                       : filter == RayFilter::cosine    ? std::cos(pi * frequency)
                       : filter == RayFilter::hamming   ? 0.54 - 0.46 * both
                       : filter == RayFilter::hann      ? 0.5 - 0.5 * both
                                                        : 1);
  }
  return gains;
}

NodePtr real_volume(Args args, std::string_view name, std::string_view axes) {
  const auto x = args.node(name);
  if (x->shape.size() != 3 || is_complex(x->dtype) || element_count(x->shape) == 0)
    fail<ProgramError>("the {} must be real numbers with the axes {}, but the shape is {}", name,
                       axes, to_string(x->shape));
  if (x->shape[2] > most_columns)
    fail<ProgramError>("a slice may be at most {} pixels wide", most_columns);
  return without_labels(x);
}

Geometry geometry_of(Args args, std::int64_t size) {
  const auto middle = size / 2;
  Geometry geometry{args.reals("angles"), size, static_cast<double>(middle)};
  const auto& angles = geometry.angles;
  if (args.node("angles")->shape.size() != 1 || angles.empty() ||
      !std::ranges::all_of(angles, [](double angle) { return std::isfinite(angle); }))
    fail<ProgramError>("the angles must be a list of finite numbers");
  if (args.optional_node("center")) {
    const auto given = args.reals("center");
    if (given.size() != 1 || !(given[0] >= 0 && given[0] <= static_cast<double>(size - 1)))
      fail<ProgramError>("the center is one column, from 0 to {}", size - 1);
    geometry.center = given[0];
  }
  return geometry;
}

std::pair<NodePtr, Geometry> scan_of(Args args) {
  const auto x = real_volume(args, "projections", "(angle, row, column)");
  auto geometry = geometry_of(args, x->shape[2]);
  if (std::ssize(geometry.angles) != x->shape[0])
    fail<ProgramError>("there are {} projections along the first axis, but {} angles", x->shape[0],
                       geometry.angles.size());
  return {x, std::move(geometry)};
}

/// Angles in degrees would give a picture that looks nearly right.
NodePtr doubting_degrees(const NodePtr& result, const Geometry& geometry) {
  const auto [least, most] = std::ranges::minmax(geometry.angles);
  // Over three turns, but no more than one in degrees.
  if (most - least < 20 || most - least > 360) return result;
  Node warned = *result;
  warned.warning = fmt::format(
      "the angles span {:.4g}, and are taken as radians; for degrees write radians(angles)",
      most - least);
  return make(std::move(warned));
}

Value call_fbp(Args args) {
  using enum RayFilter;
  const auto [x, geometry] = scan_of(args);
  const auto filter = args["filter"].as<None>() != nullptr
                          ? none
                          : to_choice<RayFilter>(args["filter"], {{"ramp", ramp},
                                                                  {"shepp-logan", shepp_logan},
                                                                  {"cosine", cosine},
                                                                  {"hamming", hamming},
                                                                  {"hann", hann}});
  const auto angles = static_cast<double>(x->shape[0]);
  const auto size = static_cast<double>(geometry.size);
  const bool is_direct = to_choice<bool>(
      args["method"],
      {{"auto", angles * size < 150 * (angles + size)}, {"direct", true}, {"fourier", false}});
  // No filtered column that a pixel sees may meet the projection's next period.
  const auto least = 2 * std::llround(std::ceil(std::floor(size / 2) +
                                                std::max(geometry.center, size - geometry.center)));
  const auto period =
      is_direct ? word_of(std::bit_ceil<std::uint64_t>(std::max(
                      {64LL, 2 * std::llround(std::ceil(std::numbers::sqrt2 * size)), least})))
                : fast_length(std::max<std::int64_t>({32, 2 * geometry.size, least}));
  const auto gains = filter_gains(filter, period);
  std::vector<std::complex<float>> factors;
  for (std::int64_t k = 0; k < (is_direct ? period / 2 + 1 : period); ++k) {
    const double frequency = static_cast<double>(k) / static_cast<double>(period);
    const double gain =
        gains[std::min(k, period - k)] * pi / (2 * angles) / static_cast<double>(period);
    // Linear interpolation is a filter too, and its spectrum goes on beyond the samples' own.
    factors.emplace_back(is_direct ? gain
                                   : gain * std::polar(std::pow(sinc(frequency), 2),
                                                       2 * pi * frequency * geometry.center));
  }
  const auto spectra = Term(transform(is_direct ? Fourier::Kind::from_real : Fourier::Kind::forward,
                                      cast(x, DType::float32), {period})) *
                       literal(factors, {std::ssize(factors)});
  return {doubting_degrees(
      is_direct
          ? back_project(unscaled_transform(Fourier::Kind::to_real, spectra, 2, period), geometry)
          : back_project_spectra(spectra, geometry),
      geometry)};
}

Value call_project(Args args) {
  const auto x = real_volume(args, "volume", "(row, y, x)");
  if (x->shape[1] != x->shape[2])
    fail<ProgramError>("the slices must be square, but the volume has the shape {}",
                       to_string(x->shape));
  const auto geometry = geometry_of(args, x->shape[2]);
  return {doubting_degrees(project(cast(x, DType::float32), geometry), geometry)};
}

/// Two projections that look from opposite sides, but for the angle `gap`.
struct Opposites {
  std::array<std::int64_t, 2> numbers;
  double gap;
};

/// The best such pairs, from all around the scan.
std::vector<Opposites> opposites_among(const std::vector<double>& angles) {
  const auto turned = [&](std::int64_t number, double by) {
    return std::remainder(angles[number] + by, 2 * pi);
  };
  Shape order(angles.size());
  std::iota(order.begin(), order.end(), 0);
  const auto own = [&](std::int64_t number) { return turned(number, 0); };
  std::ranges::sort(order, {}, own);
  std::vector<Opposites> all;
  for (const auto number : order) {
    const auto next = std::ranges::lower_bound(order, turned(number, pi), {}, own) - order.begin();
    for (const auto place : {next, next + std::ssize(order) - 1}) {
      const auto other = order[place % order.size()];
      if (number < other) all.push_back({{number, other}, turned(other, -pi - angles[number])});
    }
  }
  const auto size_of_gap = [](const Opposites& pair) { return std::abs(pair.gap); };
  const double least = all.empty() ? pi : size_of_gap(std::ranges::min(all, {}, size_of_gap));
  if (least > pi / 12)
    fail<ProgramError>(
        "find_center needs two projections within 15 degrees of being opposite; are the angles "
        "radians?");
  std::erase_if(all,
                [&](const Opposites& pair) { return size_of_gap(pair) > 1.01 * least + 1e-6; });
  std::vector<Opposites> some;
  for (std::size_t i = 0; i < all.size(); i += ceil_div(std::ssize(all), 8)) some.push_back(all[i]);
  return some;
}

/// A projection as it would be at an angle so much further on, by its nearest neighbour.
Term continued(const NodePtr& x, const std::vector<double>& angles, std::int64_t number,
               double further) {
  const Term own = cast(index(x, {number}), DType::float64);
  std::optional<std::int64_t> nearest;
  const auto step_to = [&](std::int64_t other) {
    return std::remainder(angles[other] - angles[number], 2 * pi);
  };
  for (std::int64_t other = 0; other < std::ssize(angles); ++other) {
    const double step = std::abs(step_to(other));
    if (step > std::abs(further) && step < pi / 6 &&
        (!nearest || step < std::abs(step_to(*nearest))))
      nearest = other;
  }
  return nearest ? own + (Term(index(x, {*nearest})) - own) * (further / step_to(*nearest)) : own;
}

/// Opposite projections mirror each other about the axis. For each sum s of two columns, this gives
/// sums over the pairs a[i], b[s - i] in all rows: of a * b, of a, of b, and of their squares.
NodePtr mirrored_sums(const Term& a, const Term& b) {
  const auto size = a->shape[1];
  const FftOptions padded{fast_length(2 * size)};
  const auto products = Term(transform(Fourier::Kind::from_real, a, padded)) *
                        transform(Fourier::Kind::from_real, b, padded);
  std::vector parts{
      slice_axis(transform(Fourier::Kind::to_real, reduce("sum", products, {0}), padded), 0,
                 {0, 2 * size - 1})};
  for (const auto& each : {a, b, a * a, b * b}) {
    const auto sums = reduce("sum", each, {0});
    parts.push_back(concatenate(
        {cumsum(sums, 0, {}), slice_axis(flip(cumsum(flip(sums, {}), 0, {}), {}), 0, {1})}, 0));
  }
  return stack_along(parts, 0);
}

Value call_find_center(Args args) {
  const auto [x, geometry] = scan_of(args);
  const auto& angles = geometry.angles;
  const auto pairs = opposites_among(angles);
  if (args.evaluator().estimates()) return {number(geometry.center)};
  Term all = 0;
  for (const auto& [numbers, gap] : pairs)
    all = all + mirrored_sums(continued(x, angles, numbers[0], gap / 2),
                              continued(x, angles, numbers[1], -gap / 2));
  const auto sums = args.evaluator().reals(all, "the projections' correlation");
  const auto size = geometry.size;
  const auto places = 2 * size - 1;
  // How much of the variation within their overlap the two share.
  std::vector<double> scores(places);
  const auto margin = std::max<std::int64_t>(1, size / 4);
  const auto rows = x->shape[1] * std::ssize(pairs);
  const auto spread_at = [&](std::int64_t s, std::int64_t row, std::int64_t other,
                             std::int64_t product) {
    const auto count = static_cast<double>(std::min(s + 1, places - s) * rows);
    return sums[product * places + s] - sums[row * places + s] * sums[other * places + s] / count;
  };
  const auto variation = [&](std::int64_t s) {
    return spread_at(s, 1, 1, 3) + spread_at(s, 2, 2, 4);
  };
  for (std::int64_t s = 0; s < places; ++s)
    scores[s] = 2 * spread_at(s, 1, 2, 0) / (variation(s) + 1e-3 * variation(size - 1));
  const auto best =
      size < 4 ? scores.end() : std::max_element(scores.begin() + margin, scores.end() - margin);
  if (best == scores.end() || !(*best > 0.2) || *best < std::max(best[-1], best[1]) ||
      !(variation(size - 1) > 1e-12 * sums[3 * places + size - 1]))
    fail<InputError>(
        "find_center finds no column about which opposite projections mirror each other; "
        "they must be finite, and the axis at least an eighth of their width from either end");
  const double bend = best[-1] - 2 * *best + best[1];
  return {number((static_cast<double>(best - scores.begin()) +
                  (bend < 0 ? (best[-1] - best[1]) / (2 * bend) : 0)) /
                 2)};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function tomography_rows[] = {
    {"imaging.fbp", "projections, angles, center=None, filter='ramp', *, method='auto'",
     "The slices that parallel projections show, by filtered back-projection", call_fbp},
    {"imaging.find_center", "projections, angles -> any", "The column of the axis of rotation",
     call_find_center},
    {"imaging.project", "volume, angles, center=None", "The parallel projections of slices",
     call_project},
};

}  // namespace

std::span<const Function> tomography_functions() { return tomography_rows; }

}  // namespace headrace::fn
