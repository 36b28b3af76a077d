#include "functions/evaluator.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/errors.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "graph/identity.hpp"
#include "graph/inputs.hpp"

namespace headrace::fn {
namespace {

constexpr auto estimated_message =
    "a length or a condition was estimated, so the program can only be explained";

thread_local Evaluator* in_charge = nullptr;

/// A plan alone cannot have such values.
void refuse_if_estimated(const NodePtr& node, const Evaluator& evaluator) {
  const auto is_estimated = [](const NodePtr& each) {
    return each->as<Pack>() != nullptr ||
           (each->as<Guard>() != nullptr && each->as<Guard>()->message == estimated_message);
  };
  if (evaluator.estimates() && std::ranges::any_of(in_dependency_order({node}), is_estimated))
    fail<NeedsValues>(
        "a shape or an option depends on what a mask or a search keeps, which is not computed for "
        "a plan alone; to see the plan, write a number there, or for groups give size=");
}

Mask counted_at_once(const NodePtr& flat) {
  const auto& kept = *flat->as<Literal>()->bytes;
  Shape counts(kept.size() / Pack::block + 2);
  Shape positions;
  for (std::int64_t i = 0; i < std::ssize(kept); ++i) {
    if (kept[i] == std::byte{}) continue;
    positions.push_back(i);
    ++counts[i / Pack::block + 1];
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return {flat, literal(counts, {std::ssize(counts)}), counts.back(), std::move(positions)};
}

}  // namespace

Evaluator::InCharge::InCharge(Evaluator& evaluator)
    : outer_(std::exchange(in_charge, &evaluator)) {}
Evaluator::InCharge::~InCharge() { in_charge = outer_; }

NodePtr as_constant(const NodePtr& node) {
  if (!node || !node->shape.empty() || node->as<Constant>() != nullptr || in_charge == nullptr)
    return node;
  refuse_if_estimated(node, *in_charge);
  const auto value =
      known_values(known_values(node) ? node : in_charge->store(as_array(node)))->at(0);
  return node->weak ? number(value) : constant(value, node->dtype);
}

NodePtr Evaluator::store(const NodePtr& /*node*/) {
  fail<ProgramError>("this needs an array to be computed, which cannot be done here");
}

Spill Evaluator::spill(DType /*dtype*/, std::int64_t /*length*/, const NodePtr& /*from*/) {
  fail<ProgramError>("this needs a scratch file, which cannot be had here");
}

template <class T>
std::vector<T> Evaluator::values(const NodePtr& node) {
  std::vector<T> result(element_count(node->shape));
  if (result.empty()) return result;
  refuse_if_estimated(node, *this);
  const auto stored = known_values(node) ? node : store(reshape(cast(node, dtype_of<T>()), {-1}));
  if (const auto known = known_values(stored)) {
    for (std::size_t i = 0; i < result.size(); ++i)
      std::memcpy(&result[i], ops::encode((*known)[i], dtype_of<T>()).data(), sizeof(T));
  } else {
    read_flat(*stored, 0, std::as_writable_bytes(std::span(result)));
  }
  return result;
}

std::vector<double> Evaluator::reals(const NodePtr& node, std::string_view what,
                                     std::int64_t most) {
  if (is_complex(node->dtype) || element_count(node->shape) > most)
    fail<ProgramError>("{} must be at most {} real numbers", what, most);
  return values<double>(node);
}

NodePtr Evaluator::fixed(const NodePtr& node) {
  const auto repeats_exactly = [](const NodePtr& each) {
    if (const auto* input = each->as<Input>())
      return !input->source->layout().in_memory && !input->source->layout().gpu;
    if (const auto* apply = each->as<Apply>())
      return apply->function->effort == ops::Effort::plain && apply->function->user == nullptr &&
             apply->function->compiled == nullptr;
    return each->is_one_of<Literal, Constant, Iota, Cast, Select, Reshape, Join>() &&
           !each->is_fresh_seed();
  };
  return estimates() || std::ranges::all_of(in_dependency_order({node}), repeats_exactly)
             ? node
             : store(node);
}

Shape Evaluator::integers(const NodePtr& node) { return values<std::int64_t>(node); }

bool Evaluator::holds(const NodePtr& condition) {
  const auto is_data = [](const NodePtr& each) { return each->is_one_of<Input, Pack, Guard>(); };
  if (estimates() && std::ranges::any_of(in_dependency_order({condition}), is_data))
    return ++guesses > 0;
  if (const auto* known = condition->as<Constant>()) return ops::to_complex(known->value) != 0.0;
  return integers(cast(condition, DType::boolean))[0] != 0;
}

NodePtr Evaluator::settled(const NodePtr& node) {
  const auto is_plain = [](const NodePtr& each) {
    return each->is_one_of<Constant, Cast, Apply>() && !each->is_fresh_seed() &&
           each->warning.empty();
  };
  if (node->as<Constant>() != nullptr ||
      !std::ranges::all_of(in_dependency_order({node}), is_plain))
    return node;
  return constant(known_values(store(as_array(node)))->at(0), node->dtype);
}

const Mask& Evaluator::count(const NodePtr& mask) {
  if (const auto known = masks_.find(mask); known != masks_.end()) return known->second;
  const auto length = element_count(mask->shape);
  const auto keep = [&](const NodePtr& node) {
    return estimates() || length == 0 ? node : store(node);
  };
  const auto flat = keep(reshape(cast(mask, DType::boolean), {-1}));
  if (!estimates() && flat->as<Literal>() != nullptr) return masks_[mask] = counted_at_once(flat);
  const auto whole = length / Pack::block * Pack::block;
  const auto counted = [&](const Slice& part, const Shape& rows) {
    return reduce("count_nonzero", reshape(index(flat, {part}), rows), {.axis = 1});
  };
  const auto counts =
      keep(cumsum(concatenate({full({1}, whole_number(0), {}),
                               counted({0, whole}, {whole / Pack::block, Pack::block}),
                               counted({whole}, {1, length - whole})},
                              0),
                  0, {}));
  const auto total = index(counts, {-1});
  if (estimates()) {
    return masks_[mask] = {flat, guarded(counts, Term(total) < length, estimated_message), length};
  }
  return masks_[mask] = {flat, counts, length == 0 ? 0 : integers(total)[0]};
}

bool is_costly(const NodePtr& node, const std::function<bool(const NodePtr&)>& is_stored) {
  // Several times what a trip through scratch takes, shared between the cores.
  constexpr double least_ns_per_byte = 25;
  double left = least_ns_per_byte * static_cast<double>(byte_count(node->shape, node->dtype));
  if (node->is_view() || left < 1e6) return false;
  std::set<NodePtr> seen;
  for (std::vector waiting{node}; !waiting.empty() && left > 0;) {
    const auto next = std::move(waiting.back());
    waiting.pop_back();
    if (!seen.insert(next).second || (is_stored && is_stored(next))) continue;
    if (const auto* kernel = kernel_of(*next))
      left -= kernel->cpu_ns_per_element() * static_cast<double>(element_count(next->shape));
    waiting.insert(waiting.end(), next->arguments.begin(), next->arguments.end());
  }
  return left <= 0;
}

NodePtr with_origins_of(const NodePtr& values, const NodePtr& from) {
  Node node = *values;
  node.origins = stored_inputs({from});
  node.seeds = drawn_seeds({from});
  return make(std::move(node));
}

void read_flat(const Node& stored, std::int64_t first, std::span<std::byte> to) {
  const auto item = width(stored.dtype);
  if (const auto* held = stored.as<Literal>()) {
    std::copy_n(held->bytes->begin() + first * item, to.size(), to.begin());
    return;
  }
  const auto region = View({element_count(stored.shape)})
                          .reshape(stored.shape)
                          .region({{first}, {std::ssize(to) / item}});
  stored.as<Input>()->source->read(region, to.data(), {}, Route::cached);
}

NodePtr only_for_explaining(const NodePtr& x) {
  return guarded(x, as_array(number(true)), estimated_message);
}

NodePtr failing_where(const NodePtr& x, const NodePtr& wrong, std::string message) {
  return make({Check{std::make_shared<const std::string>(std::move(message))},
               {x, wrong},
               x->dtype,
               x->shape});
}

NodePtr guarded(const NodePtr& x, const NodePtr& wrong, std::string message) {
  if (element_count(wrong->shape) == 0) return x;
  const auto any = reduce("any", wrong, {.keepdims = true});
  Node node{Guard{std::move(message)}, {as_array(x), any}, x->dtype, x->shape};
  node.labels = x->labels;
  return make(std::move(node));
}

}  // namespace headrace::fn
