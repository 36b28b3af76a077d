// Builders that rearrange, repeat and join arrays. Each is NumPy's function of that name.
#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

/// Without axes, it reverses them.
NodePtr transpose(const NodePtr& x, const Axes& axes = {});
NodePtr swapaxes(const NodePtr& x, std::int64_t first, std::int64_t second);
NodePtr moveaxis(const NodePtr& x, const Shape& source, const Shape& destination);
NodePtr flip(const NodePtr& x, const Axes& axes);

/// NumPy's stack.
NodePtr stack_along(std::vector<NodePtr> parts, std::int64_t axis, std::optional<DType> dtype = {});
/// From `first` to the end of the axis, and then the rest. Unlike a roll, it moves the coordinate.
NodePtr rotated(const NodePtr& x, std::size_t axis, std::int64_t first);
NodePtr roll(const NodePtr& x, const Shape& shifts, const Axes& axes);
NodePtr repeat(const NodePtr& x, const NodePtr& repeats, std::optional<std::int64_t> axis,
               Evaluator& evaluator);
NodePtr tile(const NodePtr& x, Shape repeats);

/// `values` are for the constant mode, and broadcast to a pair for each axis.
NodePtr pad(const NodePtr& x, std::vector<Padding> widths, Boundary mode,
            const NodePtr& values = nullptr);
/// Cut short, or filled up with zeros.
NodePtr resized(const NodePtr& x, std::size_t axis, std::int64_t length);
/// The axis becomes two: which of the whole segments, and where in it. Each that overlaps another
/// takes a stage of the pass.
NodePtr segments_of(NodePtr x, std::size_t axis, std::int64_t length, std::int64_t hop);

}  // namespace headrace::fn
