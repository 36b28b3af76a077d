#include "expr/stored.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/overloaded.hpp"
#include "expr/creation.hpp"
#include "expr/decode_cf.hpp"
#include "expr/labels.hpp"

namespace headrace::expr {
namespace {

std::string refusal_of(const Stored& stored) {
  if (!stored.source) {
    return fmt::format("{} holds compound values, so take a member, as in x['{}']. They are: {}",
                       stored.label, printable(stored.members[0]), listed(stored.members));
  }
  for (const auto& portion : stored.portions) {
    const auto& first = stored.portions[0];
    if (const auto attribute = portion.packing.difference(first.packing); !attribute.empty()) {
      return fmt::format(
          "{} differs from {} in its {}, so their stored values cannot be joined; {}",
          portion.label, first.label, attribute,
          attribute == "units"
              ? "decode_cf(x) converts times, and other files need inputs of their own"
              : "write decode_cf(x)");
    }
  }
  return {};
}

std::string warning_of(const Stored& stored) {
  if (!stored.unread_attributes.empty()) return stored.unread_attributes + "; they are ignored";
  if (!stored.source || !Packing(stored.attributes, stored.source->layout().dtype).changes_values())
    return {};
  return fmt::format(
      "{} is packed or has a fill value, and is read as stored; write decode_cf(x) to apply its "
      "attributes",
      stored.label);
}

/// Its attributes go with it, so it needs decoding only if its files disagree. Null if even that
/// does not bring them together.
NodePtr coordinate_of(const Dimension& dimension, std::vector<std::string>& warnings) {
  if (!dimension.warning.empty()) warnings.push_back(dimension.warning);
  const auto& stored = dimension.coordinate;
  if (!stored) return nullptr;
  Node node = *stored_input(stored);
  node.warning.clear();
  auto raw = make(std::move(node));
  try {
    return stored->portions.empty() ? std::move(raw) : decode_cf(raw);
  } catch (const InputError& error) {
    warnings.push_back(
        fmt::format("{}, so {} has no coordinate", error.what(), printable(dimension.name)));
    return nullptr;
  }
}

}  // namespace

NodePtr stored_input(const StoredPtr& stored) {
  Labels labels{
      std::vector<Axis>(stored->shape.size()), {stored, &stored->attributes}, refusal_of(*stored)};
  std::vector<std::string> warnings{warning_of(*stored)};
  std::erase(warnings, "");
  for (std::size_t axis = 0; axis < stored->dimensions.size(); ++axis) {
    const auto& dimension = stored->dimensions[axis];
    labels.axes[axis] = {dimension.name, coordinate_of(dimension, warnings), dimension.texts};
  }
  return make({.operation = Input{stored->source, stored},
               .dtype = stored->source ? stored->source->layout().dtype : DType::uint8,
               .shape = stored->shape,
               .warning = fmt::format("{}", fmt::join(warnings, "; ")),
               .labels = std::make_shared<const Labels>(std::move(labels))});
}

StoredPtr stored_under(const NodePtr& x) {
  if (x->is_view()) return stored_under(x->arguments[0]);
  return x->as<Input>() != nullptr ? x->as<Input>()->stored : nullptr;
}

NodePtr member(const NodePtr& x, const std::string& name) {
  const auto stored = stored_under(x);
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
  return same_view_of(x, stored_input(taken));
}

NodePtr same_view_of(const NodePtr& x, const NodePtr& other) {
  if (!x->is_view()) return other;
  const auto inner = same_view_of(x->arguments[0], other);
  Node node{x->operation, {inner}, inner->dtype, x->shape};
  auto axes = axes_of(*x);
  for (auto axis = x->arguments[0]->shape.size(); axis < inner->shape.size(); ++axis) {
    if (auto* select = std::get_if<Select>(&node.operation))
      select->selection.push_back(inner->shape[axis] > 1 ? AxisMap{0, 1, node.shape.size()}
                                                         : AxisMap{});
    node.shape.push_back(inner->shape[axis]);
    axes.emplace_back();
  }
  node.labels = view_labels(*inner, std::move(axes));
  return make(std::move(node));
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

}  // namespace headrace::expr
