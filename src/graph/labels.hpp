// What is known of an array besides its values: the names and coordinates of its axes, and for an
// input or a selection from one, its attributes. Labels never change a value, and planning ignores
// them.
#pragma once

#include "graph/node.hpp"

namespace headrace::graph {

/// Computes a small array at once, and gives a literal.
using Compute = NodePtr (*)(const NodePtr&);

/// Which part of an input's axis another axis is, so that what else lies along it can follow.
struct Place {
  StoredPtr input{};  ///< Null if it is none.
  std::size_t axis = 0;
  NodePtr indices{};
  Compute compute = nullptr;
};

struct Axis {
  std::string name{};    ///< Empty if it has no label at all.
  NodePtr coordinate{};  ///< With one axis, of the same length.
  Texts texts{};         ///< Or these.

  // The rest is for alignment.hpp.
  std::set<DatasetId> origins{};  ///< The datasets that it comes from.
  std::set<DatasetId> scales{};   ///< Those that hold their coordinates for it.
  bool by_position = false;       ///< Whether it was made by indexing with integers.
  Compute compute = nullptr;      ///< For its coordinate.

  Place place{};
  NodePtr bounds{};  ///< Two for each index, if its coordinate was computed.
  /// Whether its coordinate only numbers groups. A name that an output gives it drops that, and so
  /// does indexing with integers.
  bool is_of_groups = false;

  bool has_values() const { return coordinate || texts; }
  /// With another coordinate, or none.
  Axis with(NodePtr other) const;
  /// The label of the indices that a slice picks.
  Axis sliced(const Slice& slice) const;
  /// The same for what `pick` takes from an array along it. It gives null if it cannot.
  Axis picked(const std::function<NodePtr(const NodePtr&)>& pick) const;
};

/// What an input says of its values. Selections from it share this.
struct Description {
  ArrayAttributes attributes;
  StoredPtr stored{};  ///< If it comes from files.
  NodePtr raw{};       ///< All the stored numbers, unless these are they.
  Compute compute = nullptr;
  bool stays_packed = false;  ///< Whether an output takes the stored numbers.
  bool is_group = false;      ///< Whether it has nothing but attributes.
};
using DescriptionPtr = std::shared_ptr<const Description>;

/// As the attributes of these names have them. Empty if they are not known.
struct Units {
  std::string units{};
  std::string calendar{};
  bool operator==(const Units&) const = default;
};

/// What is left of an axis of which `sel` has taken one index.
struct ScalarLabel {
  std::string name;
  NodePtr value{};       ///< Without axes. Null for a text.
  std::string text{};    ///< Or the value's digits, by which it is compared.
  bool is_known = true;  ///< If not, the axis had no coordinate, and the text is the index.
  Place place{};
};
using Scalars = std::vector<ScalarLabel>;

struct Labels {
  std::vector<Axis> axes{};  ///< One for each.
  DescriptionPtr description{};
  std::string refusal{};  ///< Why the values cannot be used as they are, if they cannot.
  Units units{};          ///< Unless it has a description.
  Scalars scalars{};
};

/// For labels that come from no file. It equals no other.
DatasetId unique_origin();

/// For a view of `x` whose axes are these.
LabelsPtr view_labels(const Node& x, std::vector<Axis> axes);
/// Blank ones if it has no labels.
std::vector<Axis> axes_of(const Node& node);
Scalars scalars_of(const Node& node);
/// The number of the axis of this name. Throws ProgramError unless there is just one.
std::size_t axis_named(const Node& node, std::string_view name);
/// The same axes, by their numbers.
Axes numbered(const AxesOrNames& axes, const Node& node);
/// Null unless it is an input, or was merely selected from one.
DescriptionPtr description_of(const Node& node);
/// For an elementwise result. Each axis is labelled as in the first argument that has a coordinate
/// for it, or else a name. One that was indexed with integers comes after the others.
LabelsPtr merged_labels(const std::vector<NodePtr>& arguments);

NodePtr with_labels(const NodePtr& node, Labels labels);
/// With the axes of `x`, if that has labels, but not its attributes.
NodePtr with_axes_of(const NodePtr& node, const Node& x);
/// For a result of x with these axes, such as a statistic. It has x's scalars.
NodePtr with_axes(const NodePtr& node, const Node& x, std::vector<Axis> axes, Units units);
NodePtr without_labels(const NodePtr& x);

/// Throws InputError with the node's refusal, if it has one.
void require_usable(const Node& node);
/// Throws ProgramError unless it has a description.
const ArrayAttributes& attributes_of(const Node& node);

}  // namespace headrace::graph
