// The vocabulary that the library and its users share: dtypes, shapes, indices and axes.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)
namespace headrace {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
  complex64,
  complex128,
};

/// NumPy's name for it, such as "float32".
std::string_view to_string(DType dtype);
std::size_t item_bytes(DType dtype);

/// A C++ type that has a dtype.
template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8) ||
                  std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

template <Element T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    const int first = static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8);
    return static_cast<DType>(first + (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4));
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else {
    return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  }
}

using Shape = std::vector<std::int64_t>;

/// As Python writes a tuple: "(3, 4)", "(5,)".
std::string to_string(const Shape& shape);

/// Python's `start:stop:step`.
struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};
/// Python's `None` in an index.
struct NewAxis {};
/// Python's `...` in an index.
struct Ellipsis {};
using Index = std::variant<std::int64_t, Slice, NewAxis, Ellipsis>;

/// One axis, several, or by default all. Negative numbers count from the end.
struct Axes {
  Axes() = default;
  Axes(std::int64_t axis) : listed(Shape{axis}) {}
  Axes(std::initializer_list<std::int64_t> axes) : listed(Shape(axes)) {}
  Axes(Shape axes) : listed(std::move(axes)) {}

  std::optional<Shape> listed;
};

/// The same, or their names: `"time"`, or `AxesOrNames::named({"lat", "lon"})`.
struct AxesOrNames : Axes {
  using Axes::Axes;
  AxesOrNames() = default;
  AxesOrNames(Axes axes) : Axes(std::move(axes)) {}
  template <std::size_t N>
  AxesOrNames(const char (&name)[N]) : names{name} {}  // NOLINT(modernize-avoid-c-arrays)
  static AxesOrNames named(std::vector<std::string> names) {
    AxesOrNames axes;
    axes.names = std::move(names);
    return axes;
  }

  std::vector<std::string> names{};
};

struct ReduceOptions {
  AxesOrNames axis{};
  bool keepdims = false;
  double ddof = 0;  ///< Variances divide by the count less this.
  std::optional<DType> dtype{};
};

struct OpenOptions {
  /// Reads the fill value where a virtual dataset's source is missing, instead of throwing.
  bool allow_missing_sources = false;
  /// Joins the files along a new first axis, rather than along the first that they have.
  bool stack = false;
  /// Files that a pattern must not match, such as the outputs that are about to be written.
  std::vector<std::filesystem::path> except{};
};

struct LinspaceOptions {
  bool endpoint = true;
  std::optional<DType> dtype{};
};

struct RandomOptions {
  std::optional<Shape> size{};          ///< By default that of the parameters.
  std::optional<DType> dtype{};         ///< By default float64, or int64 for whole numbers.
  std::optional<std::uint64_t> seed{};  ///< By default a new one for each array.
};

/// For `isclose`.
struct Tolerance {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

}  // namespace headrace
#pragma GCC visibility pop
