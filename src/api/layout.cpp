#include "functions/numpy/layout.hpp"

#include <headrace/layout.hpp>

#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "functions/numpy/differences.hpp"
#include "functions/numpy/scan.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/views.hpp"

namespace headrace {

Array transpose(const Array& x, const Axes& axes) { return wrap(fn::transpose(node_of(x), axes)); }
Array swapaxes(const Array& x, std::int64_t first, std::int64_t second) {
  return wrap(fn::swapaxes(node_of(x), first, second));
}
Array moveaxis(const Array& x, const Shape& source, const Shape& destination) {
  return wrap(fn::moveaxis(node_of(x), source, destination));
}
Array flip(const Array& x, const Axes& axis) { return wrap(fn::flip(node_of(x), axis)); }
Array roll(const Array& x, const Shape& shift, const Axes& axis) {
  return wrap(fn::roll(node_of(x), shift, axis));
}
Array broadcast_to(const Array& x, const Shape& shape) {
  return wrap(graph::broadcast(graph::as_array(node_of(x)), shape));
}
Array concatenate(const std::vector<Array>& arrays, std::optional<std::int64_t> axis) {
  return wrap(graph::concatenate(nodes_of(arrays), axis));
}
Array stack(const std::vector<Array>& arrays, std::int64_t axis) {
  return wrap(fn::stack_along(nodes_of(arrays), axis));
}
Array repeat(const Array& x, const Array& repeats, std::optional<std::int64_t> axis,
             const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  return wrap(fn::repeat(node_of(x), node_of(repeats), axis, evaluator));
}
Array tile(const Array& x, const Shape& repeats) { return wrap(fn::tile(node_of(x), repeats)); }
Array pad(const Array& x, const std::vector<Padding>& widths, Boundary mode,
          const Array& constant_values) {
  return wrap(fn::pad(node_of(x), widths, mode, node_of(constant_values)));
}

Array diff(const Array& x, std::int64_t order, std::int64_t axis) {
  return wrap(fn::diff(node_of(x), order, axis));
}
Array gradient(const Array& x, std::int64_t axis, const Array& spacing, std::int64_t edge_order) {
  return wrap(fn::gradient(node_of(x), node_of(spacing), axis, edge_order));
}
Array cumsum(const Array& x, std::optional<std::int64_t> axis, std::optional<DType> dtype) {
  return wrap(fn::cumsum(node_of(x), axis, dtype));
}
Array cumprod(const Array& x, std::optional<std::int64_t> axis, std::optional<DType> dtype) {
  return wrap(fn::cumprod(node_of(x), axis, dtype));
}

}  // namespace headrace
