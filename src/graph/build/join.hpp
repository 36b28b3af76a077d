// Builders that work along one axis.
#pragma once

#include "graph/build/views.hpp"

namespace headrace::graph {

/// An array with one axis, as that axis of `rank`.
NodePtr along_axis(const NodePtr& x, std::size_t axis, std::size_t rank);
NodePtr slice_axis(const NodePtr& x, std::size_t axis, const Slice& slice);

NodePtr concatenate(std::vector<NodePtr> parts, std::optional<std::int64_t> axis,
                    std::optional<DType> dtype = {});

/// x with a part of its dtype and rank in the place of the box that starts here. It has no labels.
NodePtr overlaid(const NodePtr& x, const NodePtr& part, const Shape& start);

bool is_overlaid(const Node& x);

/// If the node is a slice of such an array, the same of only the parts that it meets, or of just
/// the one that covers it. It has no labels. Any other node stays as it is.
NodePtr thinly_selected(const NodePtr& slice);

}  // namespace headrace::graph
