#include "graph/labels.hpp"

#include <atomic>
#include "core/errors.hpp"
#include "graph/build/views.hpp"

namespace headrace::graph {

Axis Axis::with(NodePtr other) const {
  return {name, std::move(other), nullptr, origins, scales, by_position, compute};
}

Axis Axis::sliced(const Slice& slice) const {
  if (!texts) return with(coordinate ? index(coordinate, {slice}) : nullptr);
  const auto picked = resolve(slice, std::ssize(*texts));
  if (picked.count == std::ssize(*texts) && picked.step == 1) return *this;
  auto chosen = std::make_shared<std::vector<std::string>>();
  for (std::int64_t i = 0; i < picked.count; ++i)
    chosen->push_back((*texts)[picked.start + i * picked.step]);
  return {name, nullptr, std::move(chosen), origins, scales, by_position, compute};
}

DatasetId unique_origin() {
  static std::atomic<std::uint64_t> count = 0;
  return {.address = ++count};
}

LabelsPtr view_labels(const Node& x, std::vector<Axis> axes) {
  if (!x.labels) return nullptr;
  return std::make_shared<const Labels>(
      Labels{std::move(axes), x.labels->description, x.labels->refusal});
}

DescriptionPtr description_of(const Node& node) {
  return node.labels ? node.labels->description : nullptr;
}

std::vector<Axis> axes_of(const Node& node) {
  return node.labels ? node.labels->axes : std::vector<Axis>(node.shape.size());
}

LabelsPtr merged_labels(const std::vector<NodePtr>& arguments) {
  std::optional<Labels> merged;
  for (const auto& argument : arguments) {
    for (std::size_t i = 0; argument->labels && i < argument->shape.size(); ++i) {
      const auto& axis = argument->labels->axes[i];
      if (axis.name.empty()) continue;
      if (!merged) merged = {std::vector<Axis>(argument->shape.size())};
      auto& known = merged->axes[i];
      const auto rank = [](const Axis& each) {
        return std::tuple(!each.name.empty(), !each.by_position, each.has_values());
      };
      auto other = axis;
      if (rank(other) > rank(known)) std::swap(known, other);
      known.origins.merge(other.origins);
      known.scales.merge(other.scales);
    }
  }
  return merged ? std::make_shared<const Labels>(std::move(*merged)) : nullptr;
}

NodePtr with_labels(const NodePtr& node, Labels labels) {
  return relabelled(*node, std::make_shared<const Labels>(std::move(labels)));
}

NodePtr with_axes_of(const NodePtr& node, const Node& x) {
  return x.labels ? with_labels(node, {axes_of(x)}) : node;
}

NodePtr without_labels(const NodePtr& x) {
  require_usable(*x);
  return x->labels ? relabelled(*x, nullptr) : x;
}

void require_usable(const Node& node) {
  if (node.labels && !node.labels->refusal.empty()) throw InputError(node.labels->refusal);
}

const ArrayAttributes& attributes_of(const Node& node) {
  if (!description_of(node))
    fail<ProgramError>("only an input from a file, or a view of one, has attributes");
  return node.labels->description->attributes;
}

}  // namespace headrace::graph
