#include "graph/launch.hpp"

#include <algorithm>

namespace headrace::graph {

Launch collapse(Launch launch) {
  std::size_t rank = 0;
  for (std::size_t axis = 0; axis < launch.extent.size(); ++axis) {
    const auto extent = launch.extent[axis];
    if (extent == 1) continue;
    const bool continues =
        rank > 0 && std::ranges::all_of(launch.arguments, [&](const Argument& a) {
          return a.strides[rank - 1] == a.strides[axis] * extent;
        });
    if (!continues) launch.extent[rank++] = 1;
    launch.extent[rank - 1] *= extent;
    for (auto& argument : launch.arguments) argument.strides[rank - 1] = argument.strides[axis];
  }
  launch.extent.resize(std::max<std::size_t>(rank, 1), 1);
  for (auto& argument : launch.arguments) argument.strides.resize(launch.extent.size());
  return launch;
}

}  // namespace headrace::graph
