// A result has its operands' units only where no choice of numbers could change them. So a mean and
// a difference of temperatures are in kelvin, and `t - 273.15` and `2 * t` have no units.
#pragma once

#include "graph/labels.hpp"

namespace headrace::graph {

Units units_of(const Node& node);
/// For a sum, a difference or a spread of its values. One of dates is no date.
Units units_of_spans(const Node& node);
/// For a reduction of this name.
Units reduced_units(std::string_view reduction, const Node& x);
/// Of parts of one array, or of choices. Constants are taken to be in the units of the others.
Units shared_units(std::span<const NodePtr> parts);

/// Those of a cast, or of a function of the table.
LabelsPtr elementwise_labels(const Node& node);

}  // namespace headrace::graph
