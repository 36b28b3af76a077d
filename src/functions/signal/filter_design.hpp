// The coefficients of filters, as SciPy computes them. All throw ProgramError.
#pragma once

#include <complex>
#include <headrace/options.hpp>
#include "functions/builders.hpp"

namespace headrace::fn {

/// For correlating with, from -radius to radius.
std::vector<double> gaussian_weights(double sigma, std::int64_t order, std::int64_t radius);

std::vector<double> firwin(std::int64_t taps, std::vector<double> cutoffs,
                           const FirOptions& options);

/// A digital filter by its zeros, poles and gain.
struct Roots {
  std::vector<std::complex<double>> zeros;
  std::vector<std::complex<double>> poles;
  double gain = 1;

  /// Six numbers for each section. The poles nearest to the unit circle come last.
  std::vector<double> sections() const;
  std::vector<double> numerator() const;
  std::vector<double> denominator() const;
};

Roots butter(std::int64_t order, std::vector<double> edges, Band band, double fs);
/// The numerator and the denominator.
std::array<std::vector<double>, 2> iirnotch(double frequency, double quality, double fs);

}  // namespace headrace::fn
