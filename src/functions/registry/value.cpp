#include "functions/registry/value.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/overloaded.hpp"
#include "functions/evaluator.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/views.hpp"
#include "graph/labels.hpp"

namespace headrace::fn {
namespace {

Value make_sequence(std::vector<Value> items, Sequence sequence) {
  for (const auto& item : items) {
    const auto* inner = item.as<Sequence>();
    const auto* node = item.as<NodePtr>();
    sequence.has_work |=
        inner != nullptr ? inner->has_work : node != nullptr && !(*node)->arguments.empty();
    sequence.weight += 1 + (inner != nullptr ? inner->weight : 0);
    sequence.depth = std::max(sequence.depth, inner != nullptr ? inner->depth + 1 : 0);
  }
  if (sequence.weight > max_sequence_weight || sequence.depth > max_sequence_depth) {
    fail<ProgramError>("a list may hold at most {} values, at most {} deep", max_sequence_weight,
                       max_sequence_depth);
  }
  sequence.items = std::make_shared<const std::vector<Value>>(std::move(items));
  return {std::move(sequence)};
}

[[noreturn]] void wrong_kind(std::string_view wanted, const Value& value) {
  fail<ProgramError>("{} is needed here, not {}", wanted, kind_name(value));
}

/// It is computed now, if it must be.
ops::Scalar known_number(std::string_view wanted, const Value& value) {
  const auto* node = value.as<NodePtr>();
  const auto known =
      node != nullptr && !is_complex((*node)->dtype) ? as_constant(to_node(value)) : nullptr;
  if (!known || known->as<graph::Constant>() == nullptr) wrong_kind(wanted, value);
  return known->as<graph::Constant>()->value;
}

/// Collects the values that lie `shape.size()` lists deep.
void flatten(const Value& value, std::span<const std::int64_t> shape,
             std::vector<NodePtr>& leaves) {
  if (shape.empty()) return leaves.push_back(to_node(value));
  if (value.items() == nullptr || std::ssize(*value.items()) != shape[0]) {
    fail<ProgramError>("an array cannot be made of lists that differ in length");
  }
  for (const auto& item : *value.items()) flatten(item, shape.subspan(1), leaves);
}

}  // namespace

Value list_of(std::vector<Value> items) { return make_sequence(std::move(items), {}); }
Value tuple_of(std::vector<Value> items) {
  return make_sequence(std::move(items), {.items = {}, .tuple = true});
}

Value tuple_of(const Shape& numbers) {
  std::vector<Value> items;
  for (const auto number : numbers) items.push_back({graph::whole_number(number)});
  return tuple_of(std::move(items));
}

const std::vector<std::string>& range_fields() {
  static const std::vector<std::string> fields{"start", "stop", "step"};
  return fields;
}

Value range_of(std::vector<Value> ends) {
  auto range = tuple_of(std::move(ends));
  std::get<Sequence>(range.held).fields = range_fields();
  return range;
}

bool is_range(const Value& value) {
  return value.as<Sequence>() != nullptr && value.as<Sequence>()->fields == range_fields();
}

Slice to_slice(const Value& range) {
  const auto part = [&](std::size_t i) -> std::optional<std::int64_t> {
    const auto& end = range.items()->at(i);
    return end.as<None>() != nullptr ? std::nullopt : std::optional(to_integer(end));
  };
  return {part(0), part(1), part(2).value_or(1)};
}

std::vector<std::string> attribute_names(const AttributeTable& table) {
  std::vector<std::string> names;
  for (const auto& [name, attribute] : graph::attributes_of(*table.of)) names.push_back(name);
  return names;
}

std::string kind_name(const Value& value) {
  return std::visit(
      Overloaded{
          [](const NodePtr& node) {
            if (const auto* known = node->as<graph::Constant>())
              return (std::holds_alternative<double>(known->value) ? "the float " : "") +
                     ops::to_text(known->value);
            if (node->shape.empty()) return fmt::format("a computed {}", to_string(node->dtype));
            return "an array of shape " + to_string(node->shape);
          },
          [](const Sequence& sequence) {
            return std::string(sequence.tuple ? "a tuple" : "a list");
          },
          [](const std::string& text) { return fmt::format("the string '{}'", printable(text)); },
          [](DType dtype) { return fmt::format("the dtype {}", to_string(dtype)); },
          [](const Callable& callable) { return "the function " + callable.name; },
          [](const None&) { return std::string("None"); },
          [](const Slice&) { return std::string("a slice"); },
          [](const Ellipsis&) { return std::string("'...'"); },
          [](const Module&) { return std::string("a module"); },
          [](const AttributeTable& table) {
            return "the attributes " + listed(attribute_names(table));
          },
      },
      value.held);
}

NodePtr to_node(const Value& value, std::optional<DType> dtype) {
  if (const auto* node = value.as<NodePtr>()) {
    if (const auto description = graph::description_of(**node);
        description && description->is_group)
      graph::require_usable(**node);
    return dtype ? graph::astype(*node, *dtype) : *node;
  }
  if (value.items() == nullptr) wrong_kind("an array or a number", value);
  Shape shape;
  for (const auto* level = value.items(); level != nullptr;
       level = level->empty() ? nullptr : level->front().items()) {
    shape.push_back(std::ssize(*level));
  }
  std::vector<NodePtr> leaves;
  flatten(value, shape, leaves);
  return graph::stack(leaves, shape, dtype);
}

std::int64_t to_integer(const Value& value) {
  if (const auto* node = value.as<NodePtr>(); node != nullptr && !is_integer((*node)->dtype)) {
    fail<ProgramError>("an integer is needed here, not {}{}", kind_name(value),
                       (*node)->shape.empty() ? "; int(...) makes one" : "");
  }
  const auto number = known_number("an integer", value);
  const auto* integer = std::get_if<ops::Integer>(&number);
  if (integer == nullptr) wrong_kind("an integer", value);
  // A cast to an integer saturates.
  if (to_node(value)->as<graph::Constant>() == nullptr &&
      (*integer == INT64_MAX || *integer == INT64_MIN))
    fail<InputError>("a number that was computed is infinite, or too large for an integer");
  constexpr std::int64_t beyond_any_array = std::int64_t{1} << 62;
  return static_cast<std::int64_t>(
      std::clamp<ops::Integer>(*integer, -beyond_any_array, beyond_any_array));
}

double to_real(const Value& value) { return ops::to_double(known_number("a number", value)); }
bool to_bool(const Value& value) {
  return ops::to_double(known_number("True or False", value)) != 0;
}

std::uint64_t to_seed(const Value& value) {
  const auto number = known_number("a seed", value);
  const auto* seed = std::get_if<ops::Integer>(&number);
  if (seed == nullptr || !ops::fits(*seed, DType::uint64))
    fail<ProgramError>("a seed is an integer from 0 to 2**64 - 1");
  return static_cast<std::uint64_t>(*seed);
}

DType to_dtype(const Value& value) {
  if (const auto* dtype = value.as<DType>()) return *dtype;
  const auto* name =
      value.as<Callable>() != nullptr ? &value.as<Callable>()->name : value.as<std::string>();
  if (const auto dtype = name != nullptr ? find_dtype(*name) : std::nullopt) return *dtype;
  wrong_kind("a dtype such as float32", value);
}

Shape to_shape(const Value& value) {
  if (value.items() == nullptr) return {to_integer(value)};
  Shape shape;
  for (const auto& item : *value.items()) shape.push_back(to_integer(item));
  return shape;
}

std::vector<Value> unpack(const Value& value) {
  if (value.items() != nullptr) return *value.items();
  const auto* node = value.as<NodePtr>();
  constexpr std::int64_t most_rows = 4096;
  if (node == nullptr || (*node)->shape.empty() || (*node)->shape[0] > most_rows) {
    fail<ProgramError>("{} cannot be unpacked", kind_name(value));
  }
  std::vector<Value> rows;
  for (std::int64_t i = 0; i < (*node)->shape[0]; ++i) rows.push_back({graph::index(*node, {i})});
  return rows;
}

}  // namespace headrace::fn
