// What is known of an array besides its values: the names and coordinates of its axes, and for an
// input or a view of one, its attributes. Labels never change a value, and planning ignores them.
#pragma once

#include "expr/node.hpp"

namespace headrace::expr {

struct Axis {
  std::string name{};    ///< Empty if it has no label at all.
  NodePtr coordinate{};  ///< With one axis, of the same length.
  Texts texts{};         ///< Or these.

  bool has_values() const { return coordinate || texts; }
  /// The label of the indices that a slice picks.
  Axis sliced(const Slice& slice) const;
};

struct Labels {
  std::vector<Axis> axes{};  ///< One for each.
  std::shared_ptr<const Attributes> attributes{};
  std::string refusal{};  ///< Why the values cannot be used as they are, if they cannot.
};

/// For a view of `x` whose axes are these.
LabelsPtr view_labels(const Node& x, std::vector<Axis> axes);
/// Blank ones if it has no labels.
std::vector<Axis> axes_of(const Node& node);

/// For an elementwise result. Each axis is labelled as in the first argument that has a coordinate
/// for it, or else a name.
LabelsPtr merged_labels(const std::vector<NodePtr>& arguments);

NodePtr with_labels(const NodePtr& node, Labels labels);
/// With the axes of `x`, if that has labels, but not its attributes.
NodePtr with_axes_of(const NodePtr& node, const Node& x);

/// Throws InputError with the node's refusal, if it has one.
void require_usable(const Node& node);

/// Throws ProgramError unless it is an input, a view of one, or one that was decoded.
const Attributes& attributes_of(const Node& node);

}  // namespace headrace::expr
