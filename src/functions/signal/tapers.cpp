#include "functions/signal/tapers.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/errors.hpp"
#include "functions/builders.hpp"

namespace headrace::fn {
namespace tapers {
namespace {

using std::abs, std::cos, std::exp, std::max;

Term abs(const Term& x) { return ufunc("abs", {x}); }
Term cos(const Term& x) { return ufunc("cos", {x}); }
Term exp(const Term& x) { return ufunc("exp", {x}); }
Term max(const Term& a, const Term& b) { return maximum(a, b); }

/// Bessel's I0 at beta times the root of a share.
double bessel(double beta, double share) { return std::cyl_bessel_i(0, beta * std::sqrt(share)); }
Term bessel(double beta, const Term& share) {
  const auto quarter_square = share * (beta * beta / 4);
  Term sum = 1.0;
  // Its series' terms are largest near beta / 2.
  for (auto k = static_cast<int>(beta / 2 + 4.5 * std::sqrt(beta) + 8); k > 0; --k)
    sum = 1 + sum * quarter_square * (1.0 / (k * k));
  return sum;
}

/// Of numbers, or of a graph's.
template <class Real>
Real at(const Taper& taper, const Real& x, double half) {
  using std::numbers::pi;
  static const std::map<std::string, std::vector<double>> sums_of_cosines{
      {"blackman", {0.42, 0.5, 0.08}},
      {"blackmanharris", {0.35875, 0.48829, 0.14128, 0.01168}},
      {"boxcar", {1}},
      {"flattop", {0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368}},
      {"hamming", {0.54, 0.46}},
      {"hann", {0.5, 0.5}},
      {"nuttall", {0.3635819, 0.4891775, 0.1365995, 0.0106411}}};
  const auto& name = taper.name;
  if (const auto found = sums_of_cosines.find(name); found != sums_of_cosines.end()) {
    Real sum = found->second[0];
    for (int k = 1; k < std::ssize(found->second); ++k)
      sum = sum + found->second[k] * cos(k * pi * x);
    return sum;
  }
  if (name == "bartlett") return 1 - abs(x);
  if (name == "gaussian") return exp(x * x * (-half * half / (2 * taper.beta * taper.beta)));
  if (name == "tukey") {
    const double flat = 1 - std::clamp(taper.beta, 0.0, 1.0);
    if (flat == 1) return 1.0;
    return 0.5 + 0.5 * cos(pi * max(abs(x) - flat, 0.0) / (1 - flat));
  }
  if (name != "kaiser")
    fail<ProgramError>(
        "there is no window '{}'; there are hamming, hann, blackman, blackmanharris, nuttall, "
        "flattop, bartlett, boxcar, "
        "('kaiser', beta), ('gaussian', std) and ('tukey', alpha)",
        printable(name));
  const double beta = std::abs(taper.beta);
  if (!(beta < 700)) fail<ProgramError>("a Kaiser window's beta cannot be {}", taper.beta);
  return bessel(beta, 1 - x * x) / bessel(beta, 1.0);
}

}  // namespace
}  // namespace tapers

bool names_a_taper(const Value& value) {
  const auto* items = value.items();
  return (items != nullptr && !items->empty() ? items->front() : value).as<std::string>() !=
         nullptr;
}

Taper to_taper(const Value& value) {
  if (value.as<NodePtr>() != nullptr) return {"kaiser", to_real(value)};
  const auto items = value.items() != nullptr ? *value.items() : std::vector{value};
  const auto name = names_a_taper(value) ? *items[0].as<std::string>() : "";
  if (name == "tukey" && items.size() == 1) return {name, 0.5};
  const bool has_parameter = name == "kaiser" || name == "tukey" || name == "gaussian";
  if (name.empty() || items.size() != (has_parameter ? 2U : 1U))
    fail<ProgramError>("a window is a name such as 'hamming', or ('kaiser', beta), not {}",
                       kind_name(value));
  return {name, has_parameter ? to_real(items[1]) : 0};
}

double taper_at(const Taper& taper, double x, double half) { return tapers::at(taper, x, half); }

std::vector<double> periodic_taper(const Taper& taper, std::int64_t length) {
  const double half = static_cast<double>(length) / 2;
  std::vector<double> weights(length);
  for (std::int64_t i = 0; i < length; ++i)
    weights[i] = taper_at(taper, length == 1 ? 0 : static_cast<double>(i) / half - 1, half);
  return weights;
}

NodePtr get_window(const Taper& taper, std::int64_t length, bool is_periodic) {
  if (length < 0) fail<ProgramError>("a window cannot have {} samples", length);
  const double half = static_cast<double>(is_periodic ? length : length - 1) / 2;
  const auto weights = tapers::at(taper, Term(iota(length)) / half - 1, half);
  return full({length}, length == 1 ? Term(1.0) : weights, DType::float64);
}

}  // namespace headrace::fn
