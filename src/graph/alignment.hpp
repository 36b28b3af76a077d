// Operands meet by position, as in NumPy, but only if their labels allow that. Two axes disagree if
// they have no dataset in common and their coordinates differ, or if they do not come from the very
// same datasets and the name of one belongs to another axis of the other's array. All of these
// throw ProgramError.
#pragma once

#include "graph/labels.hpp"

namespace headrace::graph {

/// An axis of an array.
struct AxisOf {
  const NodePtr& array;
  std::size_t number;
};

void require_agreement(AxisOf a, AxisOf b);
/// For the axes that a product sums over, whose names differ as a matter of course.
void require_equal_coordinates(AxisOf a, AxisOf b);
/// For operands that are broadcast together, but for the `apart` axes of the result.
void require_aligned(const std::vector<NodePtr>& operands, AxisSet apart = {});

}  // namespace headrace::graph
