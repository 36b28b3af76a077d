// The names and coordinates that an output's axes ask for.
#pragma once

#include "io/formats/transaction.hpp"

namespace headrace::io {

struct AxisRequest {
  graph::Axis axis;  ///< Its coordinate is as an output stores it.
  std::int64_t length = 0;
  bool from_user = false;  ///< Whether the name is one that was given for this result.

  /// Whether a dimension that is there already says the same.
  bool is_met_by(const graph::Axis& other, graph::Compute compute) const;
};

/// The node's own axes, with what the options put in their place. It may be null.
std::vector<graph::Axis> labelled_axes(const graph::NodePtr& node, std::size_t rank,
                                       const StorageOptions& options);
/// One for each axis, or none if no axis has a name.
std::vector<AxisRequest> axis_requests(const graph::NodePtr& node, const Shape& shape,
                                       const StorageOptions& options);

/// Whether two stored arrays of one shape mean the same.
bool same_values(const graph::NodePtr& a, const graph::NodePtr& b, graph::Compute compute);

struct Spacing {
  double first = 0;
  double step = 0;  ///< Below 0 if it descends.
  std::string units;
};
/// Nothing unless it has a coordinate of two or more numbers, which are evenly spaced.
std::optional<Spacing> spacing_of(const graph::Axis& axis, graph::Compute compute);

}  // namespace headrace::io
