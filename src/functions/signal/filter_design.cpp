#include "functions/signal/filter_design.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <span>

#include "core/errors.hpp"
#include "functions/signal/tapers.hpp"

namespace headrace::fn {
namespace {

using Root = std::complex<double>;
using std::numbers::pi;

/// In NumPy's order. The last bit of a weight decides whether a flat integer image keeps its value.
double pairwise_sum(std::span<const double> values) {
  if (values.size() < 8) return std::accumulate(values.begin(), values.end(), 0.0);
  if (values.size() > 128) {
    const auto half = values.size() / 16 * 8;
    return pairwise_sum(values.first(half)) + pairwise_sum(values.subspan(half));
  }
  std::array<double, 8> lanes{};
  const auto rest = values.subspan(values.size() / 8 * 8);
  for (std::size_t i = 0; i < values.size() - rest.size(); ++i) lanes[i % 8] += values[i];
  const auto four = [&](std::size_t i) {
    return (lanes[i] + lanes[i + 1]) + (lanes[i + 2] + lanes[i + 3]);
  };
  return std::accumulate(rest.begin(), rest.end(), four(0) + four(4));
}

/// As shares of half the sampling rate.
void normalise(std::vector<double>& edges, double fs) {
  const bool inside =
      std::ranges::all_of(edges, [&](double edge) { return edge > 0 && edge < fs / 2; });
  if (edges.empty() || !inside ||
      std::ranges::adjacent_find(edges, std::greater_equal<>()) != edges.end())
    fail<ProgramError>("the frequencies [{}] must rise, and lie between 0 and fs / 2, which is {}",
                       fmt::join(edges, ", "), fs / 2);
  for (auto& edge : edges) edge /= fs / 2;
}

std::vector<double> polynomial(const std::vector<Root>& roots, double gain) {
  std::vector<Root> product{gain};
  for (const auto root : roots) {
    product.emplace_back();
    for (auto i = product.size(); --i > 0;) product[i] -= root * product[i - 1];
  }
  std::vector<double> real(product.size());
  std::ranges::transform(product, real.begin(), [](Root z) { return z.real(); });
  return real;
}

/// Roots that are still to be given to a section: one of each conjugate pair, and the real ones.
class Unpaired {
 public:
  explicit Unpaired(const std::vector<Root>& all) {
    for (const auto root : all) {
      const bool real = std::abs(root.imag()) <= 2e-14 * std::abs(root);
      if (real || root.imag() > 0) roots_.push_back(real ? root.real() : root);
    }
    if (all.size() % 2 == 1) roots_.emplace_back();
    std::ranges::sort(roots_, {}, [](Root z) { return std::pair(z.imag() == 0, z.real()); });
  }

  bool empty() const { return roots_.empty(); }

  /// The nearest root, with its conjugate or the nearest other real one.
  template <class Distance>
  std::vector<Root> take_pair(Distance distance) {
    const auto first = take(distance);
    if (first.imag() != 0) return {first, std::conj(first)};
    return {first, take([&](Root z) { return z.imag() == 0 ? distance(z) : INFINITY; })};
  }

 private:
  template <class Distance>
  Root take(Distance distance) {
    const auto nearest = std::ranges::min_element(roots_, {}, distance);
    const auto root = *nearest;
    roots_.erase(nearest);
    return root;
  }

  std::vector<Root> roots_;
};

}  // namespace

std::vector<double> gaussian_weights(double sigma, std::int64_t order, std::int64_t radius) {
  if (order < 0 || order > 100) fail<ProgramError>("a derivative cannot be of order {}", order);
  const double variance = sigma * sigma;
  std::vector<double> weights;
  for (auto x = -radius; x <= radius; ++x)
    weights.push_back(std::exp(-0.5 / variance * static_cast<double>(x * x)));
  const double total = pairwise_sum(weights);
  // A derivative is the bell times a polynomial q, and the next has q' - x q / variance.
  std::vector<double> q{1};
  for (std::int64_t i = 0; i < order; ++i) {
    std::vector<double> next(q.size() + 1);
    for (std::size_t power = 0; power < q.size(); ++power) {
      if (power > 0) next[power - 1] += static_cast<double>(power) * q[power];
      next[power + 1] += q[power] * (-1 / variance);
    }
    q = next;
  }
  for (auto x = -radius; x <= radius; ++x) {
    double factor = 0;
    for (std::size_t power = 0; power < q.size(); ++power) factor += std::pow(-x, power) * q[power];
    weights[x + radius] = factor * (weights[x + radius] / total);
  }
  return weights;
}

std::vector<double> firwin(std::int64_t taps, std::vector<double> cutoffs,
                           const FirOptions& options) {
  if (taps < 1 || taps > 1 << 20) fail<ProgramError>("a filter cannot have {} taps", taps);
  normalise(cutoffs, options.fs);
  if (options.pass_zero) cutoffs.insert(cutoffs.begin(), 0);
  if (cutoffs.size() % 2 == 1) {
    if (taps % 2 == 0)
      fail<ProgramError>("a filter that passes the highest frequency needs an odd number of taps");
    cutoffs.push_back(1);
  }
  // The first band that passes is to do so unchanged.
  const double centre = cutoffs[0] == 0 ? 0 : cutoffs[1] == 1 ? 1 : (cutoffs[0] + cutoffs[1]) / 2;
  const double half = static_cast<double>(taps - 1) / 2;
  std::vector<double> weights(taps);
  double response = 0;
  for (std::int64_t i = 0; i < taps; ++i) {
    const double m = static_cast<double>(i) - half;
    const auto below = [&](double edge) {
      return m == 0 ? edge : std::sin(pi * edge * m) / (pi * m);
    };
    for (std::size_t band = 0; band < cutoffs.size(); band += 2)
      weights[i] += below(cutoffs[band + 1]) - below(cutoffs[band]);
    weights[i] *= taper_at(options.window, taps == 1 ? 0 : m / half, half);
    response += weights[i] * std::cos(pi * m * centre);
  }
  for (auto& weight : weights) weight /= options.scale ? response : 1;
  return weights;
}

/// The analogue prototype is moved to its band, and then through the bilinear transform.
Roots butter(std::int64_t order, std::vector<double> edges, Band band, double fs) {
  if (order < 1 || order > 100)
    fail<ProgramError>("a filter's order is from 1 to 100, not {}", order);
  const bool two_sided = band == Band::bandpass || band == Band::bandstop;
  if (edges.size() != (two_sided ? 2U : 1U))
    fail<ProgramError>("this btype takes {}", two_sided ? "two frequencies" : "one frequency");
  normalise(edges, fs);
  for (auto& edge : edges) edge = 4 * std::tan(pi * edge / 2);
  const double width = two_sided ? edges[1] - edges[0] : edges[0];
  const double centre = two_sided ? std::sqrt(edges[0] * edges[1]) : 0;
  const bool inverts = band == Band::highpass || band == Band::bandstop;
  Roots roots;
  Root gain = inverts ? 1 : std::pow(width, order);
  for (auto m = 1 - order; m < order; m += 2) {
    const auto prototype =
        -std::polar(1.0, pi * static_cast<double>(m) / static_cast<double>(2 * order));
    const auto pole = inverts ? width / prototype : width * prototype;
    const auto apart = std::sqrt(pole * pole / 4.0 - centre * centre);
    roots.poles.push_back(two_sided ? pole / 2.0 + apart : pole);
    if (two_sided) roots.poles.push_back(pole / 2.0 - apart);
    if (band != Band::lowpass) roots.zeros.emplace_back(0, band == Band::bandstop ? centre : 0);
    if (band == Band::bandstop) roots.zeros.emplace_back(0, -centre);
  }
  for (auto& zero : roots.zeros) gain *= 4.0 - std::exchange(zero, (4.0 + zero) / (4.0 - zero));
  for (auto& pole : roots.poles) gain /= 4.0 - std::exchange(pole, (4.0 + pole) / (4.0 - pole));
  roots.zeros.resize(roots.poles.size(), -1);
  roots.gain = gain.real();
  return roots;
}

std::array<std::vector<double>, 2> iirnotch(double frequency, double quality, double fs) {
  const double share = 2 * frequency / fs;
  if (!(share >= 0 && share <= 1 && quality > 0))
    fail<ProgramError>("w0 must lie between 0 and fs / 2, which is {}, and Q must be positive",
                       fs / 2);
  const double gain = 1 / (1 + std::tan(share / quality * pi / 2));
  const double middle = -2 * gain * std::cos(share * pi);
  return {{{gain, middle, gain}, {1, middle, 2 * gain - 1}}};
}

std::vector<double> Roots::sections() const {
  Unpaired free_zeros(zeros);
  Unpaired free_poles(poles);
  std::vector<double> all;
  while (!free_poles.empty()) {
    const auto pair = free_poles.take_pair([](Root z) { return std::abs(1 - std::abs(z)); });
    const auto near = free_zeros.take_pair([&](Root z) { return std::abs(z - pair[0]); });
    for (const auto& three : {polynomial(pair, 1), polynomial(near, free_poles.empty() ? gain : 1)})
      all.insert(all.begin(), three.begin(), three.end());
  }
  return all;
}

std::vector<double> Roots::numerator() const { return polynomial(zeros, gain); }
std::vector<double> Roots::denominator() const { return polynomial(poles, 1); }

}  // namespace headrace::fn
