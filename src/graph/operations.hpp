// The operations that move elements, store them or check them, which the planner lowers by itself.
// Those that compute from several elements are kernels: see kernel.hpp.
#pragma once

#include <array>
#include <headrace/options.hpp>

#include "core/geometry/view.hpp"
#include "graph/derivation.hpp"

namespace headrace::graph {

/// The arguments, none of them empty, side by side.
struct Join {
  std::vector<Shape> starts;
  /// Whether the first is instead the whole array, and each of the others hides what it covers.
  bool overlaps = false;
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
  /// A read at random costs as much as streaming about this many elements.
  static constexpr std::int64_t random_read_elements = 128;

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
  bool gives_positions = false;  ///< Of those rows, as int64. The values are then the mask itself.
};

/// Only rewrites make it.
struct Derive {
  std::shared_ptr<const Derivation> how;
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

}  // namespace headrace::graph
