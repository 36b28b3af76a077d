#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// From each true element to the nearest false one, with this spacing along each axis.
NodePtr euclidean_distances(const NodePtr& mask, const std::vector<double>& spacing);

}  // namespace headrace::fn
