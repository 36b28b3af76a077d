// The operations whose result at one index needs elements at others. Builders reduce NumPy's and
// SciPy's functions to these few, and leave what they can to the elementwise work around them.
#pragma once

#include <array>
#include <headrace/options.hpp>

#include "core/view.hpp"

namespace headrace::expr {

/// The arguments, none of them empty, side by side.
struct Join {
  std::vector<Shape> starts;
};

/// Element i is made from the argument's elements i - before up to i - before + size.
struct Stencil {
  enum class Kind : std::uint8_t {
    weigh,  ///< Adds up the taps in their order, in double precision, and divides.
    rank,   ///< Picks the tap of this rank. The elements are unsigned keys.
    /// Along the last axis, element m is the sum of taps[j].weight * x[k] over all j and k with
    /// j + k * up == m * down + before.
    resample,
  };
  struct Tap {
    std::int64_t at = 0;  ///< In the window, in C order.
    double weight = 1;
    int mirror_sign = 0;  ///< Adds this times the element as far from the window's end, first.
  };

  Kind kind = Kind::weigh;
  Shape size{};
  Shape before{};
  std::vector<Tap> taps{};
  Boundary mode = Boundary::constant;  ///< Never `wrap`, which builders make by padding.
  double outside = 0;
  std::uint64_t outside_key = 0;
  double divisor = 1;
  std::int64_t rank = 0;
  std::int64_t up = 1;
  std::int64_t down = 1;

  /// Whether its rank is that of the least or the greatest tap.
  bool is_extreme() const { return rank == 0 || rank + 1 == std::ssize(taps); }
};

/// Runs along an axis. Sums and products are of uint64, float64 or complex128, filters of float64.
struct Scan {
  enum class Kind : std::uint8_t { sum, product, filter };
  /// b0, b1, b2, a1, a2, and then the two delays at the start, as multiples of the first element.
  using Section = std::array<double, 7>;
  static constexpr std::int64_t most_sections = 128;

  Kind kind = Kind::sum;
  std::size_t axis = 0;
  std::vector<Section> sections{};
};

/// Sorts each `run` elements along the last axis. They are unsigned keys of 4 or 8 bytes, or of
/// 16 in the bits of a complex128, with the imaginary part as the upper half.
struct Sort {
  std::int64_t run = 1;
};

/// Merges, but for the last step. Along its last axis the argument is sorted in stretches of
/// `sorted`. Within each `fan` of them, every `run` elements are those that a merge would put
/// there, in some order.
struct MergeRuns {
  std::int64_t sorted = 1;
  std::int64_t fan = 1;
  std::int64_t run = 1;
};

// Indices are int64, and within bounds.

/// The first argument at the second, which has one axis.
struct Take {
  std::size_t axis = 0;
};

/// Has the shape of its second argument, which is the index along `axis` of the first. The
/// selection gives the other indices, and 0 for that one.
struct Gather {
  Selection selection;
  std::size_t axis = 0;
};

/// Where each element of the second argument would go in the first, which is sorted keys.
struct Search {
  bool right = false;
};

/// Of flat values in rows of `row` elements, the rows for which the second argument is true. The
/// third says how many are true before each `block` of them.
struct Pack {
  static constexpr std::int64_t block = 4096;

  std::int64_t row = 1;
};

/// Its argument, but stored, which ends a pass.
struct Keep {};

/// The first argument. If the second, a reduction to one bool, is true, the run fails.
struct Guard {
  std::string message;
};

/// The first argument. The run fails if it computes an element for which the second is true.
struct Check {
  std::shared_ptr<const std::string> message;
};

}  // namespace headrace::expr
