#include "plan/lower.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "plan/resliced.hpp"

namespace headrace::plan {
namespace {

using namespace expr;
using Code = Instruction::Code;

/// Below this, computing a broadcast value again is cheaper than another pass.
constexpr std::int64_t hoist_above_elements = 1 << 20;

class Lowerer {
 public:
  Lowerer(const std::vector<Output>& outputs, std::int64_t hoist_bytes)
      : hoist_bytes_(hoist_bytes) {
    std::vector<NodePtr> roots;
    roots.reserve(outputs.size());
    for (const auto& output : outputs) roots.push_back(output.node);
    const auto nodes = in_dependency_order(roots);
    for (const auto& node : nodes) note_cost(*node);
    resliced_ = resliced_nodes(nodes);

    for (std::size_t i = 0; i < outputs.size(); ++i) add_output(outputs[i], i);
    // From the results backwards, so that all of a node's readers are known when its turn comes.
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (demands_.contains(node->get())) add_stored(*node);
    }
    std::ranges::reverse(result_.targets);
  }

  Lowered take() { return std::move(result_); }

 private:
  struct Demand {
    std::vector<Progression> kept;
    std::vector<std::size_t> stores;
  };

  void note_cost(const Node& node) {
    const auto* apply = node.as<Apply>();
    const auto is_costly = [&](const NodePtr& argument) {
      return costly_.contains(argument.get());
    };
    if ((apply != nullptr && apply->function->effort != ops::Effort::plain) ||
        (node.as<Reduce>() == nullptr && std::ranges::any_of(node.arguments, is_costly))) {
      costly_.insert(&node);
    }
  }

  void add_output(const Output& output, std::size_t number) {
    const auto store = result_.stores.size();
    result_.stores.push_back({.place = Place::output, .layout = output.layout, .output = number});
    if (element_count(output.node->shape) == 0) return;
    // An array in one piece takes its elements in any shape.
    const bool flat = output.layout.chunks.empty();
    const auto& node = flat && output.node->as<Reshape>() ? output.node->arguments[0] : output.node;
    const View whole(node->shape);
    if (flat && node->as<Reduce>() != nullptr) {
      demand(node, whole).stores.push_back(store);
    } else {
      result_.targets.push_back({node->shape, value(node, whole), {}, {store}});
    }
  }

  Demand& demand(const NodePtr& node, const View& view) {
    const auto used = view.footprint();
    auto& entry = demands_.try_emplace(node.get(), Demand{used, {}}).first->second;
    std::ranges::transform(entry.kept, used, entry.kept.begin(), hull);
    return entry;
  }

  void add_stored(const NodePtr& node) {
    const Demand wanted = demands_.at(node.get());
    const auto* reduce = node->as<Reduce>();
    const auto& computed = reduce != nullptr ? node->arguments[0] : node;
    Target target{.domain = computed->shape, .stores = wanted.stores};
    Selection selection = identity_selection(computed->shape);
    Shape stored_shape;
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
      const auto& kept = wanted.kept[axis];
      stored_shape.push_back(kept.count);
      if (reduce != nullptr && reduce->axes[axis]) continue;
      target.domain[axis] = kept.count;
      selection[axis] = kept.count > 1 ? AxisMap{kept.start, kept.step, axis} : AxisMap{kept.start};
    }
    if (const auto store = store_of_.find(node.get()); store != store_of_.end()) {
      result_.stores[store->second].layout.shape = stored_shape;
      target.stores.push_back(store->second);
      for (auto& reader : result_.values) {
        if (reader.view && reader.store == store->second)
          reader.view = reader.view->narrowed(wanted.kept);
      }
    }
    const auto view = View(target.domain).select(selection, computed->shape);
    target.value = reduce != nullptr ? value(computed, view) : lower_anew(computed, view);
    if (reduce != nullptr) target.reduce = *reduce;
    result_.targets.push_back(std::move(target));
  }

  std::size_t store_for(const NodePtr& node) {
    const auto [entry, added] = store_of_.try_emplace(node.get(), result_.stores.size());
    if (!added) return entry->second;
    Store store{.layout = {.dtype = node->dtype, .shape = node->shape}, .origin = node};
    if (const auto* input = node->as<Input>()) {
      store.place = Place::input;
      store.layout = input->source->layout();
    } else if (node->as<Literal>() != nullptr) {
      store.place = Place::input;
      store.layout.in_memory = true;
      store.layout.label = "a literal";
    }
    result_.stores.push_back(std::move(store));
    return entry->second;
  }

  std::size_t load(const NodePtr& node, const View& view) {
    const auto store = store_for(node);
    if (result_.stores[store].place != Place::input) demand(node, view);
    return intern({{.code = Code::load, .dtype = node->dtype, .uniform = view.varying().none()},
                   store,
                   view});
  }

  bool worth_hoisting(const Node& select, const View& view) const {
    const auto& inner = *select.arguments[0];
    const auto count = element_count(inner.shape);
    return costly_.contains(&inner) && count > 1 && count * width(inner.dtype) <= hoist_bytes_ &&
           element_count(view.domain()) >= std::max(4 * count, hoist_above_elements);
  }

  std::size_t value(const NodePtr& node, const View& view) {
    const auto key = std::pair(node.get(), view);
    if (const auto known = lowered_.find(key); known != lowered_.end()) return known->second;
    const auto result = resliced_.contains(node.get()) ? load(node, view) : lower_anew(node, view);
    lowered_.emplace(key, result);
    return result;
  }

  std::size_t lower_anew(const NodePtr& node, const View& view) {
    if (const auto* select = node->as<Select>()) {
      const auto& inner = node->arguments[0];
      const auto selected = view.select(select->selection, inner->shape);
      return worth_hoisting(*node, view) ? load(inner, selected) : value(inner, selected);
    }
    if (node->as<Reshape>() != nullptr) {
      return value(node->arguments[0], view.reshape(node->arguments[0]->shape));
    }
    if (const auto* known = node->as<Constant>()) {
      return intern({{.dtype = node->dtype,
                      .constant = ops::encode(known->value, node->dtype),
                      .uniform = true}});
    }
    if (const auto index = node->as<Iota>() != nullptr ? view.linear() : std::nullopt) {
      return intern({.instruction = {.code = Code::index, .dtype = DType::int64}, .index = *index});
    }
    const auto* apply = node->as<Apply>();
    if (apply == nullptr && node->as<Cast>() == nullptr) return load(node, view);

    Instruction step{.code = apply != nullptr ? Code::apply : Code::cast,
                     .dtype = node->dtype,
                     .function = apply != nullptr ? apply->function : nullptr,
                     .uniform = true};
    for (const auto& argument : node->arguments) {
      step.arguments.push_back(value(argument, view));
      step.uniform = step.uniform && result_.values[step.arguments.back()].instruction.uniform;
    }
    return intern({std::move(step)});
  }

  std::size_t intern(Value value) {
    const auto& step = value.instruction;
    const auto [entry, added] =
        distinct_.try_emplace({step.code, step.dtype, step.constant, step.function, step.arguments,
                               value.store, value.view, value.index},
                              result_.values.size());
    if (added) result_.values.push_back(std::move(value));
    return entry->second;
  }

  using ValueKey = std::tuple<Code, DType, ops::Item, const ops::Function*,
                              std::vector<std::size_t>, std::size_t, std::optional<View>, Linear>;

  std::int64_t hoist_bytes_;
  Lowered result_;
  std::set<const Node*> costly_;
  std::set<const Node*> resliced_;
  std::map<const Node*, Demand> demands_;
  std::map<const Node*, std::size_t> store_of_;
  std::map<std::pair<const Node*, View>, std::size_t> lowered_;
  std::map<ValueKey, std::size_t> distinct_;
};

}  // namespace

std::vector<std::size_t> Lowered::values_for(const std::vector<std::size_t>& chosen) const {
  std::set<std::size_t> needed;
  std::vector<std::size_t> pending;
  pending.reserve(chosen.size());
  for (const auto target : chosen) pending.push_back(targets[target].value);
  while (!pending.empty()) {
    const auto next = pending.back();
    pending.pop_back();
    if (!needed.insert(next).second) continue;
    const auto& arguments = values[next].instruction.arguments;
    pending.insert(pending.end(), arguments.begin(), arguments.end());
  }
  return {needed.begin(), needed.end()};
}

Lowered lower(const std::vector<Output>& outputs, std::int64_t hoist_bytes) {
  return Lowerer(outputs, hoist_bytes).take();
}

}  // namespace headrace::plan
