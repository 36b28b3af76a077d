// Builders of nodes that only select or rearrange elements.
#pragma once

#include "graph/labels.hpp"
#include "graph/node.hpp"

namespace headrace::graph {

/// The axis counted from the front. Throws ProgramError if there is none such.
std::size_t normal_axis(std::int64_t axis, std::size_t rank);
AxisSet normal_axes(const Axes& axes, std::size_t rank);

/// Throws ProgramError if there are too many of either.
void check_indices(std::size_t axes_used, std::size_t ellipses, const Shape& shape);

/// What a slice picks from a sequence of this length. The step may be negative.
Progression resolve(const Slice& slice, std::int64_t length);

/// `axes` labels the result if x has labels.
NodePtr select(const NodePtr& x, Selection selection, Shape shape, std::vector<Axis> axes);

/// The first node that is no view, and how the outermost sees it. It must not be empty.
std::pair<NodePtr, View> under_views(NodePtr node);

Shape broadcast_shapes(const std::vector<NodePtr>& nodes);
NodePtr broadcast(const NodePtr& x, const Shape& shape);
NodePtr index(const NodePtr& x, const std::vector<Index>& indices);
/// One length may be -1.
NodePtr reshape(const NodePtr& x, Shape shape);
NodePtr squeeze(const NodePtr& x, const Axes& axes);
NodePtr expand_dims(const NodePtr& x, const Shape& axes);

}  // namespace headrace::graph
