#include "graph/inputs.hpp"

#include <fmt/ranges.h>

#include <unordered_map>

#include "core/errors.hpp"
#include "core/overloaded.hpp"
#include "graph/build/creation.hpp"
#include "graph/decoding.hpp"

namespace headrace::graph {
namespace {

/// Why the stored numbers cannot be used, if they cannot.
std::string refusal_of(const Stored& stored) {
  if (!stored.source) {
    return fmt::format("{} holds compound values, so take a member, as in x['{}']. They are: {}",
                       stored.label, printable(stored.members[0]), listed(stored.members));
  }
  for (const auto& portion : stored.portions) {
    const auto& first = stored.portions[0];
    if (const auto attribute = portion.packing.difference(first.packing); !attribute.empty()) {
      return fmt::format("{} differs from {} in its {}, so their raw numbers cannot be joined",
                         portion.label, first.label, attribute);
    }
  }
  return {};
}

/// Its values, or else its stored numbers with the reason why they cannot be decoded.
NodePtr decoded(const NodePtr& raw) {
  const auto& given = *description_of(*raw);
  if (given.stored && !given.stored->source) return raw;
  auto description = std::make_shared<Description>(given);
  description->attributes = unpacked(given.attributes);
  description->raw = raw;
  description->stays_packed = raw->labels->refusal.empty();
  try {
    const auto values = decoded_values(raw);
    if (description->attributes.applied.empty() && values->arguments == raw->arguments &&
        description->stays_packed)
      return raw;
    Node node = *with_labels(values, {axes_of(*raw), description, {}, {}, scalars_of(*raw)});
    node.is_unpacked =
        given.attributes.contains("scale_factor") || given.attributes.contains("add_offset");
    return relabelled(node, node.labels);
  } catch (const InputError& error) {
    return with_labels(raw, {axes_of(*raw), description, error.what()});
  }
}

/// Null if its files cannot be brought together.
NodePtr coordinate_of(const Dimension& dimension, std::vector<std::string>& warnings) {
  if (!dimension.warning.empty()) warnings.push_back(dimension.warning);
  if (!dimension.coordinate) return nullptr;
  Node quiet = *raw_input(dimension.coordinate);
  quiet.warning.clear();
  auto raw = make(std::move(quiet));
  auto values = decoded(raw);
  if (values->labels->refusal.empty()) return values;
  if (raw->labels->refusal.empty()) return raw;
  warnings.push_back(fmt::format("{}, so {} has no coordinate", values->labels->refusal,
                                 printable(dimension.name)));
  return nullptr;
}

/// How many of its first arguments an operation takes its elements from, unchanged.
std::size_t passed_on(const Node& node) {
  if (node.as<Join>() != nullptr) return node.arguments.size();
  if (const auto* pack = node.as<Pack>()) return pack->gives_positions ? 0 : 1;
  return node.is_view() || node.is_one_of<Take, Guard>() ? 1 : 0;
}

const Description& require_selection(const NodePtr& x, std::string_view function) {
  if (!description_of(*x)) {
    fail<ProgramError>(
        "{} takes an input from a file, or a selection from one, before any arithmetic or cast",
        function);
  }
  return *x->labels->description;
}

NodePtr with_description(const NodePtr& x, Description description) {
  auto labels = *x->labels;
  labels.description = std::make_shared<const Description>(std::move(description));
  return with_labels(x, std::move(labels));
}

/// `same_selection_of`, for each node once.
class Reselection {
 public:
  explicit Reselection(NodePtr other) : other_(std::move(other)) {}

  NodePtr of(const NodePtr& x) {
    if (const auto known = done_.find(x.get()); known != done_.end()) return known->second;
    if (passed_on(*x) == 0 && element_count(x->shape) > 0) return other_;
    Node node{x->operation, x->arguments, other_->dtype, x->shape};
    for (std::size_t i = 0; i < passed_on(*x); ++i) node.arguments[i] = of(x->arguments[i]);
    auto axes = axes_of(*x);
    if (passed_on(*x) == 0) {
      // An empty selection may have been made afresh.
      if (x->as<Input>() != nullptr) return other_;
      node = *full(x->shape, whole_number(0), other_->dtype);
    } else if (x->is_view()) {
      const auto& inner = node.arguments[0]->shape;
      for (auto axis = x->arguments[0]->shape.size(); axis < inner.size(); ++axis) {
        if (auto* select = std::get_if<Select>(&node.operation))
          select->selection.push_back(inner[axis] > 1 ? AxisMap{0, 1, node.shape.size()}
                                                      : AxisMap{});
        node.shape.push_back(inner[axis]);
        axes.emplace_back();
      }
    }
    const auto labels = other_->labels ? *other_->labels : Labels();
    node.labels = std::make_shared<const Labels>(
        Labels{std::move(axes), labels.description, labels.refusal, labels.units, scalars_of(*x)});
    return done_[x.get()] = make(std::move(node));
  }

 private:
  NodePtr other_;
  std::unordered_map<const Node*, NodePtr> done_;
};

}  // namespace

NodePtr raw_input(const StoredPtr& stored) {
  Labels labels{std::vector<Axis>(stored->shape.size()),
                std::make_shared<const Description>(Description{{stored->attributes}, stored}),
                refusal_of(*stored)};
  const auto& unread = stored->unread_attributes;
  return make({.operation = Input{stored->source, stored},
               .dtype = stored->source ? stored->source->layout().dtype : DType::uint8,
               .shape = stored->shape,
               .warning = unread.empty() ? "" : unread + "; they are ignored",
               .labels = std::make_shared<const Labels>(std::move(labels))});
}

NodePtr stored_input(const StoredPtr& stored, Compute compute) {
  Node raw = *raw_input(stored);
  auto labels = *raw.labels;
  labels.description = std::make_shared<const Description>(
      Description{.attributes = {stored->attributes}, .stored = stored, .compute = compute});
  std::vector<std::string> warnings{raw.warning};
  std::erase(warnings, "");
  for (std::size_t axis = 0; axis < stored->dimensions.size(); ++axis) {
    const auto& dimension = stored->dimensions[axis];
    auto& label = labels.axes[axis] = {.name = dimension.name,
                                       .coordinate = coordinate_of(dimension, warnings),
                                       .texts = dimension.texts,
                                       .origins = {stored->id},
                                       .compute = compute};
    if (label.has_values()) label.scales = {dimension.id};
    if (!label.name.empty() || !stored->nexus_axes.empty())
      label.place = {stored, axis, iota(stored->shape[axis]), compute};
  }
  raw.warning = fmt::format("{}", fmt::join(warnings, "; "));
  raw.labels = std::make_shared<const Labels>(std::move(labels));
  return decoded(make(std::move(raw)));
}

NodePtr group_input(const Attributes& attributes, std::string_view identity, std::string refusal) {
  const auto bytes =
      literal(std::vector<std::uint8_t>(identity.begin(), identity.end()), {std::ssize(identity)});
  return with_labels(bytes, {std::vector<Axis>(1),
                             std::make_shared<const Description>(
                                 Description{.attributes = {attributes}, .is_group = true}),
                             std::move(refusal)});
}

NodePtr described(const NodePtr& values, const Attributes& attributes) {
  // A selection ends at the first operation that is none, so this must be one.
  return with_labels(make({Cast{}, {values}, values->dtype, values->shape}),
                     {axes_of(*values),
                      std::make_shared<const Description>(Description{{attributes}}),
                      {},
                      {},
                      scalars_of(*values)});
}

NodePtr described_input(const NodePtr& raw, const Attributes& attributes) {
  return decoded(described(raw, attributes));
}

NodePtr same_selection_of(const NodePtr& x, const NodePtr& other) {
  return Reselection(other).of(x);
}

NodePtr raw(const NodePtr& x) {
  const auto& description = require_selection(x, "raw");
  return description.raw ? same_selection_of(x, description.raw) : x;
}

NodePtr decode_cf(const NodePtr& x) {
  const auto values =
      require_selection(x, "decode_cf").raw ? x : same_selection_of(x, decoded(whole_input(x)));
  require_usable(*values);
  return as_unpacked(values);
}

NodePtr as_stored(const NodePtr& x) {
  const auto description = description_of(*x);
  return description && description->stays_packed ? raw(x) : x;
}

NodePtr as_unpacked(const NodePtr& x) {
  const auto description = description_of(*x);
  if (!description || !description->stays_packed) return x;
  auto other = *description;
  other.stays_packed = false;
  return with_description(x, std::move(other));
}

NodePtr whole_input(const NodePtr& x) {
  if (const auto& raw = description_of(*x)->raw) return raw;
  auto node = x;
  while (passed_on(*node) > 0) node = node->arguments[0];
  // An empty selection has lost its input.
  return node->labels ? node : with_labels(node, {axes_of(*node), description_of(*x)});
}

NodePtr member(const NodePtr& x, const std::string& name) {
  const auto description = description_of(*x);
  const auto stored = description ? description->stored : nullptr;
  if (stored == nullptr || stored->members.empty())
    fail<ProgramError>("'{}' is no index: only an input of a compound type has members",
                       printable(name));
  if (std::ranges::count(stored->members, name) == 0) {
    const auto hint = did_you_mean(name, stored->members);
    fail<ProgramError>("{} has no member '{}'{} Its members are: {}", stored->label,
                       printable(name), hint.empty() ? "." : hint, listed(stored->members));
  }
  const auto taken = stored->open_member(name);
  if (taken->shape.size() < stored->shape.size() ||
      !std::equal(stored->shape.begin(), stored->shape.end(), taken->shape.begin()))
    fail<InputError>("{}: the file has changed since it was opened", stored->label);
  return same_selection_of(x, stored_input(taken, description->compute));
}

std::string raw_hint(const std::vector<NodePtr>& operands) {
  for (const auto& node : in_dependency_order(operands)) {
    const auto description = description_of(*node);
    if (description && description->raw && is_inexact(node->dtype) &&
        !is_inexact(description->raw->dtype)) {
      return fmt::format("; {} is decoded to {} by its {}, and raw(x) gives the stored integers",
                         description->stored ? description->stored->label : "an input",
                         to_string(node->dtype), listed(description->attributes.applied));
    }
  }
  return {};
}

NodePtr attribute_numbers(const Attribute& attribute) {
  std::vector<NodePtr> items;
  std::visit(Overloaded{[](const std::vector<std::string>&) {},
                        [&]<class T>(const std::vector<T>& numbers) {
                          using Wide =
                              std::conditional_t<std::is_integral_v<T>, ops::Integer, double>;
                          for (const auto value : numbers)
                            items.push_back(constant(Wide{value}, attribute.dtype));
                        }},
             attribute.values);
  return attribute.shape.empty() ? items.at(0) : stack(items, attribute.shape, attribute.dtype);
}

std::vector<StoredPtr> stored_inputs(const std::vector<NodePtr>& roots) {
  std::vector<StoredPtr> inputs;
  for (const auto& node : in_dependency_order(roots)) {
    const auto* input = node->as<Input>();
    for (const auto& stored :
         input != nullptr && input->stored ? std::vector{input->stored} : node->origins) {
      if (std::ranges::count(inputs, stored) == 0) inputs.push_back(stored);
    }
  }
  return inputs;
}

}  // namespace headrace::graph
