// What says where an array lies, besides the coordinates of its axes: CF's auxiliary and scalar
// coordinates, bounds and grid mappings, and the axes of NeXus. They are looked up in the inputs'
// files only when they are asked for, and are cut as the array's axes were.
#pragma once

#include "graph/labels.hpp"

namespace headrace::graph {

struct Companion {
  enum class Kind : std::uint8_t { coordinate, bounds, grid_mapping, nexus_axis };

  Kind kind = Kind::coordinate;
  std::string name;
  /// The array's axis for each of its own. Bounds have one more, for the sides of a cell.
  std::vector<std::size_t> axes{};
  NodePtr values{};
  Texts texts{};        ///< Or these.
  std::string of{};     ///< For the bounds of an auxiliary coordinate, the name of that.
  std::string sides{};  ///< The name of the last axis of bounds.
};

/// Bounds come after the coordinate that they belong to.
std::vector<Companion> companions_of(const NodePtr& node);

/// The attributes of the labelled files that it comes from, but for those in which they differ.
Attributes file_attributes_of(const NodePtr& node);

/// The datasets that an array's attributes tie to it.
std::vector<std::string> companion_names(const Attributes& attributes);

}  // namespace headrace::graph
