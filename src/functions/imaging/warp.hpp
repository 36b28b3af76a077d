// Builders of SciPy's interpolation, and the kernel that they share.
#pragma once

#include "functions/imaging/reach.hpp"
#include "functions/registry/arguments.hpp"

namespace headrace::fn {

/// SciPy's modes, as warp.inc numbers them.
enum class Extension : std::uint8_t {
  reflect,
  grid_constant,
  nearest,
  mirror,
  grid_wrap,
  constant,
  wrap
};

struct Interpolation {
  std::int64_t order = 3;
  Extension mode = Extension::constant;
  double cval = 0;
  bool prefilter = true;
  std::optional<DType> output{};
};

/// From the parameters of those names.
Interpolation interpolation_of(const Arguments& args);

/// Where each element of the output lies in the input.
struct Mapping {
  Shape output;
  /// Those of the input that have a coordinate. Along the others it has the output's index.
  std::vector<std::size_t> axes;
  /// For each of those, a factor for each axis of the output and then an offset; unless `values` is
  /// given.
  std::vector<std::vector<double>> rows{};
  std::vector<double> lead{};  ///< Is added to the output's indices first, if it is not empty.
  /// The coordinates, or with `by_frame` such rows for each frame, without the first axis.
  NodePtr values{};
  bool by_frame = false;
  ReachPtr reach{};  ///< Unless it has rows, or may need all of the input.
};

/// Of a real input that is not empty, in its dtype, which is float32 or float64.
NodePtr warp_floats(const NodePtr& x, const Mapping& mapping, const Interpolation& how,
                    double padding);

NodePtr warp(const NodePtr& x, Mapping mapping, const Interpolation& how);
/// `matrices` has the shape (frames, axes, axes + 1), where the last column is the offset.
NodePtr warp_frames(const NodePtr& x, const NodePtr& matrices, const Shape& output,
                    const Interpolation& how, Evaluator& evaluator);

}  // namespace headrace::fn
