// The options of the functions in filters.hpp, layout.hpp, selection.hpp, linalg.hpp and fft.hpp.
// Their names and defaults are NumPy's and SciPy's. A list for each axis may be one value for all.
#pragma once

#include <headrace/types.hpp>

#pragma GCC visibility push(default)
namespace headrace {

/// What becomes of an integer that wraps around, or a NaN that is cast to one, if it reaches a
/// result.
enum class Overflow : std::uint8_t {
  error,  ///< The run throws InputError.
  wrap,   ///< The integer stays as in NumPy, and the NaN becomes 0.
};

/// What lies beyond the end of an axis that holds a b c d.
enum class Boundary : std::uint8_t {
  reflect,   ///< d c b a | a b c d, which `numpy.pad` calls symmetric.
  constant,  ///< k k k k | a b c d
  nearest,   ///< a a a a | a b c d, which `numpy.pad` calls edge.
  mirror,    ///< d c b | a b c d, which `numpy.pad` calls reflect.
  wrap,      ///< a b c d | a b c d
};

struct FilterOptions {
  Axes axes{};
  std::vector<Boundary> mode{Boundary::reflect};
  double cval = 0;
  Shape origin{0};
  std::optional<DType> output{};
};

struct GaussianOptions {
  Shape order{0};
  double truncate = 4;
  Shape radius{};  ///< Takes the place of `truncate`.
};

struct MorphologyOptions {
  Axes axes{};
  std::int64_t iterations = 1;
  bool border_value = false;
  Shape origin{0};
};

/// How many elements to add before and after an axis.
struct Padding {
  std::int64_t before = 0;
  std::int64_t after = 0;
};

enum class Band : std::uint8_t { lowpass, highpass, bandpass, bandstop };

struct Taper {
  std::string name = "hamming";  ///< Or another of those that docs/signals.md lists.
  double beta = 0;               ///< Of kaiser, or the parameter of tukey or gaussian.
};

struct FirOptions {
  Taper window{};
  bool pass_zero = true;
  bool scale = true;
  double fs = 2;
};

struct FiltfiltOptions {
  enum class Extension : std::uint8_t { odd, even, constant, none };

  std::int64_t axis = -1;
  Extension padtype = Extension::odd;
  std::optional<std::int64_t> padlen{};
};

struct ResampleOptions {
  std::int64_t axis = 0;
  Taper window{"kaiser", 5};
  std::vector<double> taps{};  ///< Take the place of `window`.
  double cval = 0;
};

struct SpectrumOptions {
  enum class Scaling : std::uint8_t { density, spectrum };

  double fs = 1;
  std::optional<Taper> window{};  ///< Like the next three, SciPy's by default.
  std::optional<std::int64_t> nperseg{};
  std::optional<std::int64_t> noverlap{};
  std::optional<std::int64_t> nfft{};
  bool detrend = true;  ///< Takes the mean from each segment.
  bool onesided = true;
  Scaling scaling = Scaling::density;
  std::int64_t axis = -1;
  bool linear_trend = false;      ///< Whether `detrend` takes a straight line instead.
  bool median = false;            ///< Whether to average the segments by their median.
  std::vector<double> weights{};  ///< Take the place of `window`.
};

struct QuantileOptions {
  enum class Method : std::uint8_t { linear, lower, higher, nearest, midpoint };

  AxesOrNames axis{};
  bool keepdims = false;
  Method method = Method::linear;
  bool skipna = false;  ///< As NumPy's functions whose names start with nan.
};

enum class Side : std::uint8_t { left, right };

struct GroupOptions {
  AxesOrNames axis{};  ///< By default the first ones, as many as the labels have.
  std::optional<std::int64_t> size{};
  bool skipna = false;
};

struct DiagonalOptions {
  std::int64_t offset = 0;
  std::int64_t axis1 = 0;
  std::int64_t axis2 = 1;
};

struct NormOptions {
  std::optional<double> ord{};  ///< By default the root of the sum of squares.
  Axes axis{};
  bool keepdims = false;
  bool nuclear = false;  ///< Takes the place of `ord`.
};

struct CovOptions {
  bool rowvar = true;
  std::int64_t ddof = 1;
  std::optional<DType> dtype{};
};

enum class Triangle : std::uint8_t { lower, upper };

/// Whether Q, or U and Vh, have only the vectors that the matrix needs, or are square.
enum class Factors : std::uint8_t { reduced, complete };

struct TruncatedSvdOptions {
  std::optional<std::uint64_t> seed{};
  std::int64_t n_oversamples = 10;
  std::int64_t n_iter = 5;
};

enum class FftNorm : std::uint8_t { backward, ortho, forward };

struct FftOptions {
  std::optional<std::int64_t> n{};
  std::int64_t axis = -1;
  FftNorm norm = FftNorm::backward;
};

struct FftnOptions {
  std::optional<Shape> s{};
  Axes axes{};
  FftNorm norm = FftNorm::backward;
};

}  // namespace headrace
#pragma GCC visibility pop
