// Builders of arrays that come from no input. None but `stack` holds its elements.
#pragma once

#include "expr/node.hpp"

namespace headrace::expr {

/// 0, 1, 2, ... as int64.
NodePtr iota(std::int64_t count);

NodePtr full(const Shape& shape, const NodePtr& value, std::optional<DType> dtype);

/// The arguments must be constants.
NodePtr arange(const NodePtr& start, const NodePtr& stop, const NodePtr& step,
               std::optional<DType> dtype);

NodePtr linspace(const NodePtr& start, const NodePtr& stop, std::int64_t count,
                 const LinspaceOptions& options);

/// NumPy's array([...]): `items`, which have one shape, arranged in C order along new leading axes.
NodePtr stack(const std::vector<NodePtr>& items, const Shape& leading, std::optional<DType> dtype);

}  // namespace headrace::expr
