// Builders that work along one axis.
#pragma once

#include "graph/build/views.hpp"

namespace headrace::graph {

/// An array with one axis, as that axis of `rank`.
NodePtr along_axis(const NodePtr& x, std::size_t axis, std::size_t rank);
NodePtr slice_axis(const NodePtr& x, std::size_t axis, const Slice& slice);

NodePtr concatenate(std::vector<NodePtr> parts, std::optional<std::int64_t> axis,
                    std::optional<DType> dtype = {});

}  // namespace headrace::graph
