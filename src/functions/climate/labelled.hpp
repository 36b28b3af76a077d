// Selecting by the names and the coordinates of axes.
#pragma once

#include "functions/registry/arguments.hpp"
#include "graph/companions.hpp"

namespace headrace::fn {

/// Those of its axes, and then its auxiliary and scalar ones.
std::vector<Companion> coordinates_of(const NodePtr& x);
/// `x.coords`.
Value coordinate_table(const NodePtr& x);

/// The methods of these names, whose keywords are names of axes.
Value sel(const NodePtr& x, const Call& call);
Value isel(const NodePtr& x, const Call& call);

/// By its units, or else by its name.
bool is_longitude(const Axis& axis);
bool is_latitude(const Axis& axis);

/// Other numbers that mean what those of a coordinate do.
NodePtr like_coordinate(const NodePtr& values, const NodePtr& coordinate);

}  // namespace headrace::fn
