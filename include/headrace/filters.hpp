// The filters of `scipy.ndimage` and `scipy.signal`. Weights, footprints and sections are small
// arrays, which the default engine computes at once unless they are spelt out.
#pragma once

#include <headrace/array.hpp>
#include <headrace/options.hpp>

#pragma GCC visibility push(default)
namespace headrace::ndimage {

// With one axis in their options, these are SciPy's functions whose names end in 1d.
Array gaussian_filter(const Array& x, const std::vector<double>& sigma,
                      const FilterOptions& options = {}, const GaussianOptions& gaussian = {});
Array uniform_filter(const Array& x, const Shape& size, const FilterOptions& options = {});

/// A box of some size, or the elements where a footprint is true.
struct Neighbourhood {
  Neighbourhood(std::int64_t length) : size{length} {}
  Neighbourhood(std::initializer_list<std::int64_t> lengths) : size(lengths) {}
  Neighbourhood(Shape lengths) : size(std::move(lengths)) {}
  Neighbourhood(Array where) : footprint(std::move(where)) {}

  Shape size{};
  std::optional<Array> footprint{};
};
Array minimum_filter(const Array& x, const Neighbourhood& over, const FilterOptions& options = {});
Array maximum_filter(const Array& x, const Neighbourhood& over, const FilterOptions& options = {});
Array median_filter(const Array& x, const Neighbourhood& over, const FilterOptions& options = {});

Array correlate(const Array& x, const Array& weights, const FilterOptions& options = {});
Array convolve(const Array& x, const Array& weights, const FilterOptions& options = {});
/// Along the one axis of the options, or the last.
Array correlate1d(const Array& x, const Array& weights, const FilterOptions& options = {});
Array convolve1d(const Array& x, const Array& weights, const FilterOptions& options = {});
Array sobel(const Array& x, std::int64_t axis = -1, const FilterOptions& options = {});
Array laplace(const Array& x, const FilterOptions& options = {});

/// Only elements where the mask is true change.
Array binary_erosion(const Array& x, const std::optional<Array>& structure = {},
                     const MorphologyOptions& options = {}, const std::optional<Array>& mask = {});
Array binary_dilation(const Array& x, const std::optional<Array>& structure = {},
                      const MorphologyOptions& options = {}, const std::optional<Array>& mask = {});

}  // namespace headrace::ndimage

namespace headrace::signal {

/// As second-order sections.
Array butter(std::int64_t order, const std::vector<double>& frequencies, Band band = Band::lowpass,
             double fs = 2);
Array firwin(std::int64_t taps, const std::vector<double>& cutoffs, const FirOptions& options = {});
Array sosfilt(const Array& sos, const Array& x, std::int64_t axis = -1);
Array sosfiltfilt(const Array& sos, const Array& x, const FiltfiltOptions& options = {});
Array resample_poly(const Array& x, std::int64_t up, std::int64_t down,
                    const ResampleOptions& options = {});

struct Spectrum {
  Array frequencies;
  Array power;
};
Spectrum welch(const Array& x, const SpectrumOptions& options = {});

struct Spectrogram {
  Array frequencies;
  Array times;
  Array power;  ///< The times are its last axis.
};
Spectrogram spectrogram(const Array& x, const SpectrumOptions& options = {});

}  // namespace headrace::signal
#pragma GCC visibility pop
