// Grids cut an index space into boxes: chunks, pieces, tiles and tasks are all cells of one.
#pragma once

#include <vector>

#include "core/geometry/shape.hpp"

namespace headrace {

/// Cuts along one axis: index i is in cell (phase + i * step) / period.
///
/// Plain cuts have step 1 and phase 0. The rest lets cells follow stored chunks through a slice:
/// x[5::2] over chunks of 8 is {period 8, phase 5, step 2}, with cells [0, 2), [2, 6), [6, 10).
/// Cuts whose period is a multiple of another's, and that agree otherwise, nest.
///
/// Invariant: step <= period and phase < period, so no cell is empty.
struct Cuts {
  std::int64_t period = 1;
  std::int64_t phase = 0;
  std::int64_t step = 1;

  std::int64_t cell_of(std::int64_t index) const { return (phase + index * step) / period; }
  std::int64_t first_of(std::int64_t cell) const {
    return cell == 0 ? 0 : ceil_div(cell * period - phase, step);
  }
  std::int64_t cells(std::int64_t extent) const { return cell_of(extent - 1) + 1; }
  /// No cell of an axis of this extent is longer.
  std::int64_t longest(std::int64_t extent) const {
    return std::min(extent, ceil_div(period, step));
  }
  bool operator==(const Cuts&) const = default;
};

/// A space that is not empty, cut along each axis.
struct Grid {
  Shape space;
  std::vector<Cuts> cuts;

  /// With plain cuts.
  static Grid regular(const Shape& space, const Shape& cell);

  Shape cells() const;
  std::int64_t count() const;
  Shape largest_cell() const;
  Box cell(const Shape& position) const;
  /// The positions of the cells that `box` touches.
  Box positions_in(const Box& box) const;
  /// What those cells have of `box`, in C order.
  std::vector<Box> cells_in(const Box& box) const;
};

/// The largest box of at most `elements` elements, or one element, that is contiguous in `shape`.
Shape leading_box(const Shape& shape, std::int64_t elements);

}  // namespace headrace
