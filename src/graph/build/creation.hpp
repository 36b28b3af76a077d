// Builders of arrays that come from no input. Only literals hold their elements.
#pragma once

#include "graph/node.hpp"

namespace headrace::graph {

/// 0, 1, 2, ... as int64.
NodePtr iota(std::int64_t count);

template <Element T>
NodePtr literal(const std::vector<T>& values, const Shape& shape) {
  const auto bytes = std::as_bytes(std::span(values));
  return make({Literal{std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end())},
               {},
               dtype_of<T>(),
               shape});
}
/// The elements of a constant or a literal.
std::optional<std::vector<ops::Scalar>> known_values(const NodePtr& node);

NodePtr full(const Shape& shape, const NodePtr& value, std::optional<DType> dtype);

/// The arguments must be constants.
NodePtr arange(const NodePtr& start, const NodePtr& stop, const NodePtr& step,
               std::optional<DType> dtype);

NodePtr linspace(const NodePtr& start, const NodePtr& stop, std::int64_t count,
                 const LinspaceOptions& options);

/// Its elements at these positions.
NodePtr linspace_at(const NodePtr& position, const NodePtr& start, const NodePtr& stop,
                    std::int64_t count, const LinspaceOptions& options);

/// NumPy's array([...]): `items`, which have one shape, arranged in C order along new leading axes.
NodePtr stack(const std::vector<NodePtr>& items, const Shape& leading, std::optional<DType> dtype);

}  // namespace headrace::graph
