#include "plan/lower/chunking.hpp"

#include "plan/lower/lower.hpp"

namespace headrace::plan {

Shape natural_chunks(const graph::NodePtr& node) {
  const auto& shape = node->shape;
  const auto lowered = lower({{node, {.chunks = shape}}}, 0);
  const auto elements = MiB / width(node->dtype);
  Shape chunks = leading_box(shape, elements);
  std::int64_t most = 0;
  for (const auto& load : lowered.loads_for({lowered.targets.size() - 1})) {
    const auto& store = lowered.stores[load.store];
    if (store.layout.chunks.empty() || store.bytes() <= most || load.view.domain() != shape)
      continue;
    most = store.bytes();
    chunks = Grid{shape, load.view.chunk_cuts(store.layout.chunks)}.largest_cell();
  }
  // Small chunks compress badly and large ones need large budgets.
  for (auto axis = shape.size(); axis-- > 0;) {
    while (element_count(chunks) < elements / 8 && chunks[axis] < shape[axis]) {
      chunks[axis] = std::min(2 * chunks[axis], shape[axis]);
    }
  }
  for (auto& extent : chunks) {
    while (element_count(chunks) > 4 * elements && extent > 1) extent = ceil_div(extent, 2);
  }
  return chunks;
}

}  // namespace headrace::plan
