// The weights that lead from one axis of latitudes or longitudes to another.
#pragma once

#include "functions/climate/kernels.hpp"

namespace headrace::fn {

/// In degrees.
struct GridAxis {
  bool is_longitude = false;
  std::vector<double> centres{};
  std::vector<double> bounds{};  ///< Two for each. If it is empty, cells meet halfway.
};

// These throw ProgramError unless the source's centres run one way.

/// Between the two nearest. Beyond the ends there is nothing, except around the globe and from the
/// last row to a pole.
WeightLists linear_weights(const GridAxis& from, const GridAxis& to);
/// By the area that cells share. Each list adds up to 1.
WeightLists overlap_weights(const GridAxis& from, const GridAxis& to);

}  // namespace headrace::fn
