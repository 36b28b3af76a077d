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

/// What lies under the parts of such an array, if none of them meets the box. Otherwise x.
NodePtr uncovered(const NodePtr& x, const Box& box);

}  // namespace headrace::graph
