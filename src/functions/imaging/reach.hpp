// Which coordinates a box of a warp's output has. That gives the warp's footprint.
#pragma once

#include "functions/evaluator.hpp"

namespace headrace::fn {

struct Bounds {
  double low = 0;
  double high = 0;

  friend Bounds hull(const Bounds& a, const Bounds& b) {
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
  }
};

class Reach {
 public:
  virtual ~Reach() = default;
  /// Bounds on the coordinate of this number. They are no narrower for a larger box.
  virtual Bounds of(std::size_t coordinate, const Box& box) const = 0;
  /// The most by which those differ, for a box of this extent.
  virtual double span(std::size_t coordinate, const Shape& extent) const = 0;
};
using ReachPtr = std::shared_ptr<const Reach>;

/// Each row has a factor for each axis of the output, and then the offset.
ReachPtr reach_of_matrix(const std::vector<std::vector<double>>& rows, const Shape& output);
/// `matrices` has the shape (frames, axes, axes + 1). Throws unless they are finite.
ReachPtr reach_of_frames(const NodePtr& matrices, const Shape& output, Evaluator& evaluator);
/// Goes through the coordinates once, for their extremes in each cell of a coarse grid.
ReachPtr reach_of_coordinates(const NodePtr& coordinates, Evaluator& evaluator);

}  // namespace headrace::fn
