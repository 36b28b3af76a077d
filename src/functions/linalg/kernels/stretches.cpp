#include "functions/linalg/kernels/stretches.hpp"

#include <set>

#include "core/types/source.hpp"

namespace headrace::fn {
namespace {

/// The longest cuts that the compressed inputs behind elementwise work and views put on an axis.
Cuts coded_cuts(const NodePtr& x, std::size_t axis) {
  if (x->as<Join>() != nullptr && x->arguments[0]->shape[axis] == x->shape[axis])
    return coded_cuts(x->arguments[0], axis);
  using Use = std::pair<const Node*, View>;
  Cuts longest;
  std::set<Use> seen;
  for (std::vector<Use> left{{x.get(), View(x->shape)}}; !left.empty();) {
    const auto [node, view] = left.back();
    left.pop_back();
    if (!seen.emplace(node, view).second) continue;
    if (const auto* input = node->as<Input>()) {
      const auto& layout = input->source->layout();
      if (layout.codec_ns_per_byte == 0) continue;
      const auto cuts = view.chunk_cuts(layout.chunks)[axis];
      if (cuts.period % cuts.step == 0 && cuts.period / cuts.step > longest.period)
        longest = {cuts.period / cuts.step, cuts.phase / cuts.step};
    }
    for (const auto& argument : node->arguments) {
      if (const auto* select = node->as<Select>()) {
        left.emplace_back(argument.get(), view.select(select->selection, argument->shape));
      } else if (node->as<Reshape>() != nullptr) {
        left.emplace_back(argument.get(), view.reshape(argument->shape));
      } else if (node->is_one_of<Cast, Apply, Check>()) {
        left.emplace_back(argument.get(), view);
      }
    }
  }
  return longest;
}

/// A multiple or a divisor of the period, or 0 if the limits leave none.
std::int64_t length_for(std::int64_t period, const StretchLimits& limits) {
  auto length = limits.longest / period * period;
  if (length == 0) length = limits.longest;
  while (length >= limits.shortest && length % period != 0 && period % length != 0) --length;
  return length >= limits.shortest ? length : 0;
}

}  // namespace

Stretches stretches_along(const NodePtr& x, std::size_t axis, const StretchLimits& limits) {
  const auto starting = [&](std::int64_t start, std::int64_t length) {
    return Stretches{start, length, std::max<std::int64_t>(0, x->shape[axis] - start) / length};
  };
  const auto plain = starting(limits.earliest, limits.longest);
  if (plain.count == 0) return plain;
  const auto cuts = coded_cuts(x, axis);
  const auto length = length_for(cuts.period, limits);
  if (length == 0) return plain;
  const auto aligned =
      starting(round_up(limits.earliest + cuts.phase, cuts.period) - cuts.phase, length);
  return aligned.count > 0 ? aligned : plain;
}

}  // namespace headrace::fn
