// Groups as a table of their members. The rows of one group are then read together, so a result is
// finished before the next is begun, however many groups there are.
#pragma once

#include "functions/selection/groups.hpp"

namespace headrace::fn {

struct Members {
  /// (group, member, ...), with the axes that are not labelled at the end. It is floats, with NaN
  /// where a group has fewer members than the largest.
  NodePtr values;
  Shape counts;  ///< Of each group.
};

/// Nothing if the labels are very many, or that would more than double the work. It has the groups
/// of the `wanted` labels, of which -1 is an empty one.
std::optional<Members> members_of(const Grouping& grouping, const Shape& wanted,
                                  Evaluator& evaluator);

/// The labelled axes as one, before the others.
NodePtr as_rows(const NodePtr& x, AxisSet labelled);

/// As `group`, with the groups first. Null unless that is faster than a state for each group.
NodePtr statistic_of_members(std::string_view name, const Grouping& grouping, bool skips_nan,
                             Evaluator& evaluator);

}  // namespace headrace::fn
