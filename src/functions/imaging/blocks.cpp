#include "functions/imaging/blocks.hpp"

namespace headrace::fn {
namespace {

/// Along the axes before `axis`, the blocks divide x.
NodePtr reduce_blocks_from(std::size_t axis, std::string_view name, const NodePtr& x, Shape block) {
  if (axis == block.size()) {
    Shape spread;
    Shape inner;
    for (std::size_t i = 0; i < block.size(); ++i) {
      spread.push_back(x->shape[i] / block[i]);
      if (block[i] == 1) continue;
      inner.push_back(std::ssize(spread));
      spread.push_back(block[i]);
    }
    return reduce(name, reshape(x, spread), {inner});
  }
  const auto length = x->shape[axis];
  const auto whole = length / block[axis] * block[axis];
  std::vector<NodePtr> parts;
  if (whole > 0 || length == 0)
    parts.push_back(reduce_blocks_from(axis + 1, name, slice_axis(x, axis, {0, whole}), block));
  block[axis] = length - whole;
  if (whole < length)
    parts.push_back(reduce_blocks_from(axis + 1, name, slice_axis(x, axis, {whole}), block));
  return parts.size() == 1 ? parts[0] : concatenate(parts, axis);
}

}  // namespace

NodePtr reduce_blocks(std::string_view name, const NodePtr& x, const Shape& block) {
  return reduce_blocks_from(0, name, without_labels(as_array(x)), block);
}

}  // namespace headrace::fn
