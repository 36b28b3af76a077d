#pragma once

#include "plan/cost/pieces.hpp"

namespace headrace::plan {

/// The cuts worth trying along one axis, from the shortest cells to the whole axis: fractions and
/// multiples of each stream's chunks. None splits a chunk that is written.
using CutSizes = std::vector<Cuts>;

std::vector<CutSizes> cut_sizes(const Shape& domain, const std::vector<Flow>& flows);

}  // namespace headrace::plan
