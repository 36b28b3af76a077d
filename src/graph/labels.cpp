#include "graph/labels.hpp"

#include <atomic>
#include "core/errors.hpp"
#include "graph/build/views.hpp"

namespace headrace::graph {
namespace {

/// Those that no other of the arguments has as an axis, or with another label.
Scalars shared_scalars(const std::vector<NodePtr>& arguments) {
  Scalars all;
  for (const auto& argument : arguments) {
    if (argument->labels) std::ranges::copy(argument->labels->scalars, std::back_inserter(all));
  }
  Scalars shared;
  for (const auto& scalar : all) {
    const auto differs = [&](const ScalarLabel& other) {
      return other.name == scalar.name && other.text != scalar.text;
    };
    const auto lies_along = [&](const NodePtr& argument) {
      return std::ranges::count(axes_of(*argument), scalar.name, &Axis::name) != 0;
    };
    if (std::ranges::none_of(all, differs) && std::ranges::none_of(arguments, lies_along) &&
        std::ranges::count(shared, scalar.name, &ScalarLabel::name) == 0)
      shared.push_back(scalar);
  }
  return shared;
}

}  // namespace

Axis Axis::with(NodePtr other) const {
  return {name, std::move(other), nullptr, origins, scales, by_position, compute};
}

Axis Axis::picked(const std::function<NodePtr(const NodePtr&)>& pick) const {
  auto other = with(coordinate ? pick(coordinate) : nullptr);
  other.is_of_groups = is_of_groups;
  other.bounds = bounds ? pick(bounds) : nullptr;
  if (auto indices = place.input ? pick(place.indices) : nullptr)
    other.place = {place.input, place.axis, std::move(indices), place.compute};
  return other;
}

Axis Axis::sliced(const Slice& slice) const {
  auto other = picked([&](const NodePtr& line) { return index(line, {slice}); });
  if (!texts) return other;
  const auto kept = resolve(slice, std::ssize(*texts));
  if (kept.count == std::ssize(*texts) && kept.step == 1) return *this;
  auto chosen = std::make_shared<std::vector<std::string>>();
  for (std::int64_t i = 0; i < kept.count; ++i)
    chosen->push_back((*texts)[kept.start + i * kept.step]);
  other.texts = std::move(chosen);
  return other;
}

DatasetId unique_origin() {
  static std::atomic<std::uint64_t> count = 0;
  return {.address = ++count};
}

LabelsPtr view_labels(const Node& x, std::vector<Axis> axes) {
  if (!x.labels) return nullptr;
  return std::make_shared<const Labels>(Labels{std::move(axes), x.labels->description,
                                               x.labels->refusal, x.labels->units,
                                               x.labels->scalars});
}

DescriptionPtr description_of(const Node& node) {
  return node.labels ? node.labels->description : nullptr;
}

std::vector<Axis> axes_of(const Node& node) {
  return node.labels ? node.labels->axes : std::vector<Axis>(node.shape.size());
}

Scalars scalars_of(const Node& node) { return node.labels ? node.labels->scalars : Scalars(); }

std::size_t axis_named(const Node& node, std::string_view name) {
  std::vector<std::string> names;
  for (const auto& axis : axes_of(node)) names.push_back(axis.name);
  const auto count = name.empty() ? 0 : std::ranges::count(names, name);
  if (count == 1) return std::ranges::find(names, name) - names.begin();
  if (count > 1) fail<ProgramError>("several axes are named '{}'; give a number", printable(name));
  std::erase(names, "");
  if (names.empty())
    fail<ProgramError>("there is no axis '{}': this array's axes have no names", printable(name));
  const auto hint = did_you_mean(name, names);
  fail<ProgramError>("there is no axis '{}'{} The axes are: {}", printable(name),
                     hint.empty() ? "." : hint, listed(names));
}

Axes numbered(const AxesOrNames& axes, const Node& node) {
  if (axes.names.empty()) return axes;
  Shape numbers;
  for (const auto& name : axes.names) numbers.push_back(axis_named(node, name));
  return numbers;
}

LabelsPtr merged_labels(const std::vector<NodePtr>& arguments) {
  std::optional<Labels> merged;
  for (const auto& argument : arguments) {
    for (std::size_t i = 0; argument->labels && i < argument->shape.size(); ++i) {
      const auto& axis = argument->labels->axes[i];
      if (axis.name.empty() && !axis.place.input) continue;
      if (!merged) merged = {std::vector<Axis>(argument->shape.size())};
      auto& known = merged->axes[i];
      const auto rank = [](const Axis& each) {
        return std::tuple(!each.name.empty(), !each.by_position, each.has_values(),
                          each.place.input != nullptr);
      };
      auto other = axis;
      if (rank(other) > rank(known)) std::swap(known, other);
      known.origins.merge(other.origins);
      known.scales.merge(other.scales);
    }
  }
  if (auto scalars = shared_scalars(arguments); !scalars.empty()) {
    if (!merged) merged = {std::vector<Axis>(arguments[0]->shape.size())};
    merged->scalars = std::move(scalars);
  }
  return merged ? std::make_shared<const Labels>(std::move(*merged)) : nullptr;
}

NodePtr with_labels(const NodePtr& node, Labels labels) {
  return relabelled(*node, std::make_shared<const Labels>(std::move(labels)));
}

NodePtr with_axes_of(const NodePtr& node, const Node& x) {
  return with_axes(node, x, axes_of(x), {});
}

NodePtr with_axes(const NodePtr& node, const Node& x, std::vector<Axis> axes, Units units) {
  if (!x.labels) return node;
  return with_labels(node, {std::move(axes), nullptr, {}, std::move(units), x.labels->scalars});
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
