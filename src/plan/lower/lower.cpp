#include "plan/lower/lower.hpp"

#include <algorithm>

#include "graph/build/views.hpp"
#include "plan/lower/resliced.hpp"

namespace headrace::plan {
namespace {

using namespace graph;
using Code = Instruction::Code;

/// Below this, computing a broadcast value again is cheaper than another pass.
constexpr std::int64_t hoist_above_elements = 1 << 20;
/// What the host needs, besides its bases' own, to read or write a store through them.
constexpr std::int64_t derivation_bytes = 256 * KiB;
/// Reading a shorter part of a chunk takes longer to arrange than to do.
constexpr std::int64_t short_row_bytes = 1024;

/// The stores that one node may have.
enum class Form : std::uint8_t {
  own,     ///< An input, the window that its kernel fills, or what is derived from its bases.
  stored,  ///< An intermediate.
  copied,  ///< A window that is filled with its values.
  second,  ///< Another, for a kernel that cannot share one.
};

/// Whether it is a reshape that does more than add or drop axes of length one.
bool regroups(const Node& node) {
  if (node.as<Reshape>() == nullptr) return false;
  auto [from, to] = std::pair(node.arguments[0]->shape, node.shape);
  std::erase(from, 1);
  std::erase(to, 1);
  return from != to;
}

bool has_siblings(const Node& node) {
  return kernel_of(node) != nullptr && kernel_of(node)->outputs.size() > 1;
}

/// The same for all the outputs of one call.
using CallKey = std::tuple<std::string, Shape, std::vector<NodePtr>>;
CallKey key_of_call(const Node& node) {
  return {kernel_of(node)->name(), kernel_of(node)->parameters(), node.arguments};
}

class Lowerer {
 public:
  Lowerer(const std::vector<Output>& outputs, std::int64_t hoist_bytes,
          const StorageChoices& choices)
      : hoist_bytes_(hoist_bytes), choices_(choices) {
    const auto nodes = in_dependency_order(roots_of(outputs));
    for (const auto& node : nodes) {
      note_cost(*node);
      if (has_siblings(*node)) siblings_[key_of_call(*node)].push_back(node);
    }
    resliced_ = resliced_nodes(nodes);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      add_output(outputs[i].node,
                 {.place = Place::output, .layout = outputs[i].layout, .output = i});
    for (const auto& node : nodes) {
      if (node->as<Guard>() != nullptr)
        add_output(node->arguments[1], {Place::alarm, {.dtype = DType::boolean}, node});
    }
    // From the results backwards, so that all of a node's readers are known when its turn comes.
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) add_producers(*node);
    std::ranges::reverse(result_.targets);
    result_.fillers.resize(result_.stores.size());
    for (std::size_t number = 0; number < result_.targets.size(); ++number) {
      if (!result_.is_stage(result_.targets[number])) continue;
      for (const auto window : result_.targets[number].stores)
        result_.fillers[window].push_back(number);
    }
    for (const auto& [store, base] : bases_)
      result_.stores[store].bases.push_back(
          {result_.values[base].store, *result_.values[base].view});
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
    // Before AVX-512, no vector instruction does this.
    const bool converts_index = node.as<graph::Cast>() != nullptr && is_inexact(node.dtype) &&
                                node.arguments[0]->dtype == DType::int64;
    if ((apply != nullptr && apply->function->effort != ops::Effort::plain) || converts_index ||
        node.as<Search>() != nullptr ||
        (node.is_fusible() && std::ranges::any_of(node.arguments, is_costly))) {
      costly_.insert(&node);
    }
  }

  void add_output(const NodePtr& result, Store output) {
    // An array in one piece takes its elements in any shape, unless boxes must stay boxes.
    const bool flat = output.layout.chunks.empty() &&
                      (output.layout.joint != Joint::in_boxes || !regroups(*result));
    const auto store = result_.stores.size();
    result_.stores.push_back(std::move(output));
    if (element_count(result->shape) == 0 || lodge_parts(result, store)) return;
    const auto& node = flat && result->as<Reshape>() ? result->arguments[0] : result;
    const View whole(node->shape);
    if (flat && node->as<Reduce>() != nullptr) {
      demand(node, whole).stores.push_back(store);
    } else {
      result_.targets.push_back({node->shape, value(node, whole), {}, {store}});
    }
  }

  /// An output in memory can hold the parts of a join that are stored anyway, as the panels of a
  /// factorisation are. That spares their memory, and the pass that would copy them.
  bool lodge_parts(const NodePtr& result, std::size_t output) {
    const auto [node, view] = under_views(result);
    const auto* join = node->as<Join>();
    const auto& parts = node->arguments;
    if (join == nullptr || join->overlaps || view != View(node->shape) ||
        !result_.stores[output].layout.in_memory || choices_.kept.contains(node.get()) ||
        std::ranges::none_of(parts,
                             [](const NodePtr& part) { return part->as<Keep>() != nullptr; }) ||
        std::ranges::any_of(parts, [&](const NodePtr& part) {
          return find(part, Form::stored) || std::ranges::count(parts, part) > 1 ||
                 part->is_one_of<Reduce, Pack>();
        }))
      return false;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      demand(parts[i], View(parts[i]->shape));
      auto& store = result_.stores[store_for(parts[i], Form::stored)];
      store.place = Place::host;
      store.layout = {.dtype = result->dtype, .shape = parts[i]->shape, .in_memory = true};
      store.output = result_.stores[output].output;
      store.within = join->starts[i];
    }
    return true;
  }

  Demand& demand(const NodePtr& node, const View& view) {
    const auto* reduce = node->as<Reduce>();
    const bool all_or_nothing = node->is_windowed() || node->as<Pack>() != nullptr ||
                                (reduce != nullptr && reduce->groups > 0);
    const auto used = (all_or_nothing ? View(node->shape) : view).footprint();
    auto& entry = demands_.try_emplace(node.get(), Demand{used, {}}).first->second;
    std::ranges::transform(entry.kept, used, entry.kept.begin(), hull);
    return entry;
  }

  std::optional<std::size_t> find(const NodePtr& node, Form form) const {
    const auto entry = store_of_.find({node.get(), form, 0});
    return entry == store_of_.end() ? std::nullopt : std::optional(entry->second);
  }

  void add_producers(const NodePtr& node) {
    for (auto copy = store_of_.lower_bound({node.get(), Form::copied, 0});
         copy != store_of_.end() && std::get<0>(copy->first) == node.get(); ++copy)
      add_stage(copy->second, unheld(node, View(node->shape)), Box::whole(node->shape));
    if (demands_.contains(node.get())) add_stored(node);
    if (has_siblings(*node)) return add_kernel_of_siblings(node);
    const auto own = find(node, Form::own);
    if (!own) return;
    if (const auto* join = node->as<Join>()) {
      for (auto i = node->arguments.size(); i-- > 0;) {
        const auto& part = node->arguments[i];
        add_stage(*own, value(part, View(part->shape)), {join->starts[i], part->shape});
      }
    } else if (node->is_windowed()) {
      add_kernel(node, {*own});
    } else if (node->is_one_of<Take, MergeRuns>()) {
      add_derived(node, *own);
    } else if (const auto* derive = node->as<Derive>()) {
      add_derivation(node, *derive->how, *own);
    }
  }

  Target& add_stage(std::size_t window, std::size_t value, const Box& box) {
    return result_.targets.emplace_back(
        Target{.domain = box.extent, .value = value, .stores = {window}, .origin = box.start});
  }

  /// A window that is no node's.
  std::size_t add_window(DType dtype, Shape shape) {
    result_.stores.push_back({Place::window, {dtype, std::move(shape)}});
    return result_.stores.size() - 1;
  }

  /// `windows` has one for each output.
  void add_kernel(const NodePtr& node, std::vector<std::size_t> windows) {
    const auto& kernel = *kernel_of(*node);
    std::vector<std::size_t> inputs;
    for (const auto& input : node->arguments) {
      const auto footprint = kernel.footprint(inputs.size());
      const bool separate =
          !footprint.is_regular() || (footprint.is_separate && input == node->arguments[0]);
      inputs.push_back(load(input, View(input->shape), separate ? Form::second : window_form(input),
                            footprint.is_regular() ? 0 : result_.stores.size() + 1));
    }
    if (kernel.carry) {
      auto shape = node->shape;
      shape[kernel.carry->axis] = kernel.carry->length;
      windows.push_back(add_window(kernel.outputs[0], std::move(shape)));
    }
    auto& target = add_stage(windows[0], inputs[0], Box::whole(node->shape));
    target.kernel = node;
    target.stores = std::move(windows);
    target.others.assign(inputs.begin() + 1, inputs.end());
  }

  /// One stage fills the windows of all a kernel's outputs. It is added with the last of them to
  /// have its turn, when the readers of all are known.
  void add_kernel_of_siblings(const NodePtr& node) {
    const auto& all = siblings_.at(key_of_call(*node));
    std::map<std::size_t, std::size_t> wanted;
    for (const auto& each : all) {
      if (const auto own = find(each, Form::own)) wanted[each->as<KernelCall>()->output] = *own;
    }
    if (node != all.front() || wanted.empty()) return;
    std::vector<std::size_t> windows;
    for (const auto dtype : kernel_of(*node)->outputs)
      windows.push_back(wanted.contains(windows.size()) ? wanted[windows.size()]
                                                        : add_window(dtype, node->shape));
    add_kernel(node, std::move(windows));
  }

  /// The load, from an input or an intermediate, that gives all of a node.
  std::size_t base(const NodePtr& viewed,
                   const std::function<bool(const Layout&, const View&)>& copies = {}) {
    const auto [node, view] = under_views(viewed);
    const auto* input = node->as<Input>();
    const bool direct = input != nullptr ? !(copies && copies(input->source->layout(), view))
                                         : node->as<Literal>() != nullptr;
    return load(node, view, direct ? Form::own : Form::stored);
  }

  void add_derived(const NodePtr& node, std::size_t store) {
    Layout layout{node->dtype, node->shape, {}, 0, derivation_bytes};
    if (const auto* regroup = node->as<MergeRuns>()) {
      bases_.emplace_back(store, base(node->arguments[0]));
      layout.chunks = Shape(node->shape.size(), 1);
      layout.chunks.back() = regroup->run;
      layout.spare_bytes = std::max(derivation_bytes, regroup->fan * 6 * KiB);
      layout.codec_ns_per_byte = 0.3;  // For finding where the run's stretches begin.
    } else {
      const auto axis = node->as<Take>()->axis;
      const auto& indices = node->arguments[1];
      const auto chunks_of = [&](const Layout& source, const View& view) {
        return Grid{view.domain(), view.chunk_cuts(source.chunks)}.largest_cell();
      };
      // Indices in no order would decode a chunk again for each of its rows, or read it in crumbs.
      const auto rows = base(node->arguments[0], [&](const Layout& source, const View& view) {
        if (source.chunks.empty()) return false;
        const auto chunk = chunks_of(source, view);
        const bool has_crumbs = pitches(chunk)[axis] < pitches(view.domain())[axis] &&
                                pitches(chunk)[axis] * width(source.dtype) < short_row_bytes;
        return chunk[axis] > 1 &&
               indices->shape[0] > 2 * ceil_div(view.domain()[axis], chunk[axis]) &&
               (has_crumbs || (source.codec_ns_per_byte > 0 && indices->as<Pack>() == nullptr));
      });
      const auto& source = result_.stores[result_.values[rows].store].layout;
      layout.spare_bytes += source.spare_bytes;
      if (!source.chunks.empty()) {
        layout.chunks = intersection(Box::whole(chunks_of(source, *result_.values[rows].view)),
                                     Box::whole(node->shape))
                            .extent;
        layout.codec_ns_per_byte = source.codec_ns_per_byte;
      }
      bases_.emplace_back(store, rows);
      bases_.emplace_back(store, base(indices, [](const Layout& each, const View&) {
                            return !each.chunks.empty();
                          }));
    }
    result_.stores[store].layout = std::move(layout);
  }

  void add_derivation(const NodePtr& node, const Derivation& how, std::size_t store) {
    auto reading_bytes = derivation_bytes;
    for (const auto& argument : node->arguments) {
      const auto number = base(argument, [](const Layout& source, const View&) {
        return source.codec_ns_per_byte > 0 || source.is_remote;
      });
      bases_.emplace_back(store, number);
      reading_bytes =
          std::max(reading_bytes, result_.stores[result_.values[number].store].layout.spare_bytes);
    }
    result_.stores[store].layout = {node->dtype, node->shape, how.chunks, how.ns_per_byte,
                                    how.spare_bytes(node->dtype) + reading_bytes};
  }

  void add_stored(const NodePtr& node) {
    const Demand wanted = demands_.at(node.get());
    const auto* reduce = node->as<Reduce>();
    const bool packs = node->as<Pack>() != nullptr;
    const auto& computed = node->is_one_of<Reduce, Pack, Keep>() ? node->arguments[0] : node;
    Target target{.domain = computed->shape, .stores = wanted.stores};
    Selection selection = identity_selection(computed->shape);
    const bool narrows = !packs && node->shape.size() == computed->shape.size();
    for (std::size_t axis = 0; narrows && axis < selection.size(); ++axis) {
      const auto& kept = wanted.kept[axis];
      if (reduce != nullptr && reduce->axes[axis]) continue;
      target.domain[axis] = kept.count;
      selection[axis] = kept.count > 1 ? AxisMap{kept.start, kept.step, axis} : AxisMap{kept.start};
    }
    if (const auto store = find(node, Form::stored)) {
      narrow(*store, wanted.kept);
      target.stores.push_back(*store);
      if (packs) {
        result_.stores[*store].layout.spare_bytes = derivation_bytes;
        for (const auto i : {1, 2}) bases_.emplace_back(*store, base(node->arguments[i]));
      }
    }
    const auto view = View(target.domain).select(selection, computed->shape);
    target.value = computed != node ? value(computed, view) : lower_anew(computed, view);
    if (reduce != nullptr) target.reduce = *reduce;
    if (reduce != nullptr && reduce->groups > 0) target.label = value(node->arguments[1], view);
    result_.targets.push_back(std::move(target));
  }

  /// Makes a store hold only what is read of it.
  void narrow(std::size_t store, const std::vector<Progression>& kept) {
    auto& layout = result_.stores[store].layout;
    std::ranges::transform(kept, layout.shape.begin(), &Progression::count);
    for (std::size_t axis = 0; axis < layout.chunks.size(); ++axis)
      layout.chunks[axis] = std::min(layout.chunks[axis], layout.shape[axis]);
    for (const auto number : readers_[store]) {
      auto& view = result_.values[number].view;
      view = view->narrowed(kept);
    }
  }

  /// `copy` tells apart the windows of one form.
  std::size_t store_for(const NodePtr& node, Form form, std::size_t copy = 0) {
    const auto [entry, added] =
        store_of_.try_emplace({node.get(), form, copy}, result_.stores.size());
    if (!added) return entry->second;
    Store store{.layout = {.dtype = node->dtype, .shape = node->shape}, .origin = node};
    if (form == Form::stored) {
      if (choices_.kept.contains(node.get())) store.layout.chunks = choices_.kept.at(node.get());
    } else if (form != Form::own || node->is_windowed()) {
      store.place = Place::window;
    } else if (const auto* input = node->as<Input>()) {
      store.place = Place::input;
      store.layout = input->source->layout();
    } else if (node->as<Literal>() != nullptr) {
      store.place = Place::input;
      store.layout.in_memory = true;
      store.layout.label = "a literal";
    } else {
      store.place = Place::derived;
    }
    result_.stores.push_back(std::move(store));
    return entry->second;
  }

  Form window_form(const NodePtr& node) const {
    return node->is_windowed() && !choices_.kept.contains(node.get()) ? Form::own : Form::copied;
  }

  std::size_t load(const NodePtr& node, const View& view, Form form, std::size_t copy = 0) {
    const auto store = store_for(node, form, copy);
    if (form == Form::stored) demand(node, view);
    return intern({.instruction = {.code = Code::load,
                                   .dtype = node->dtype,
                                   .uniform = view.varying().none()},
                   .store = store,
                   .view = view,
                   .reads = node.get()});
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
    const auto result =
        choices_.shared.contains(node.get()) ? load(node, view, Form::copied) : unheld(node, view);
    lowered_.emplace(key, result);
    return result;
  }

  std::size_t unheld(const NodePtr& node, const View& view) {
    const bool stored = resliced_.contains(node.get()) || choices_.kept.contains(node.get());
    return stored ? load(node, view, Form::stored) : lower_anew(node, view);
  }

  std::size_t lower_anew(const NodePtr& node, const View& view) {
    if (const auto* select = node->as<Select>()) {
      const auto& inner = node->arguments[0];
      const auto selected = view.select(select->selection, inner->shape);
      return worth_hoisting(*node, view) ? load(inner, selected, Form::stored)
                                         : value(inner, selected);
    }
    if (node->as<Reshape>() != nullptr) {
      return value(node->arguments[0], view.reshape(node->arguments[0]->shape));
    }
    if (node->as<Guard>() != nullptr) return value(node->arguments[0], view);
    if (const auto* known = node->as<Constant>()) {
      return intern({{.dtype = node->dtype,
                      .constant = ops::encode(known->value, node->dtype),
                      .uniform = true}});
    }
    if (const auto index = node->as<Iota>() != nullptr ? view.linear() : std::nullopt) {
      return intern({.instruction = {.code = Code::index, .dtype = DType::int64}, .index = *index});
    }
    if (node->is_one_of<Gather, Search>()) return look_up(node, view);
    if (node->is_one_of<Reduce, Pack, Keep, Iota>()) return load(node, view, Form::stored);
    if (!node->is_fusible()) return load(node, view, Form::own);
    const auto* apply = node->as<Apply>();
    const auto* check = node->as<Check>();
    Instruction step{.code = apply != nullptr               ? Code::apply
                             : check != nullptr             ? Code::check
                             : node->as<Cast>()->keeps_bits ? Code::reinterpret
                                                            : Code::cast,
                     .dtype = node->dtype,
                     .function = apply != nullptr ? apply->function : nullptr,
                     .uniform = true,
                     .message = check != nullptr ? check->message : nullptr};
    for (const auto& argument : node->arguments) {
      step.arguments.push_back(value(argument, view));
      step.uniform = step.uniform && result_.values[step.arguments.back()].instruction.uniform;
    }
    return intern({std::move(step)});
  }

  std::size_t look_up(const NodePtr& node, const View& view) {
    const auto* gather = node->as<Gather>();
    const auto& table = node->arguments[0];
    const auto code = gather != nullptr           ? Code::gather
                      : node->as<Search>()->right ? Code::search_right
                                                  : Code::search_left;
    const auto argument = value(node->arguments[1], view);
    return intern(
        {.instruction = {.code = code, .dtype = node->dtype, .arguments = {argument}},
         .store = store_for(table, window_form(table)),
         .view = view.select(gather != nullptr ? gather->selection : Selection(1), table->shape),
         .along = gather != nullptr ? gather->axis : 0,
         .reads = node.get()});
  }

  std::size_t intern(Value value) {
    const auto& step = value.instruction;
    const auto [entry, added] =
        distinct_.try_emplace({step.code, step.dtype, step.constant, step.function, step.arguments,
                               value.store, value.view, value.index, value.along},
                              result_.values.size());
    if (added && value.view) readers_[value.store].push_back(entry->second);
    if (added) result_.values.push_back(std::move(value));
    return entry->second;
  }

  using ValueKey =
      std::tuple<Code, DType, ops::Item, const ops::Function*, std::vector<std::size_t>,
                 std::size_t, std::optional<View>, Linear, std::optional<std::size_t>>;

  std::int64_t hoist_bytes_;
  const StorageChoices& choices_;
  Lowered result_;
  std::set<const Node*> costly_;
  std::set<const Node*> resliced_;
  std::map<const Node*, Demand> demands_;
  std::map<CallKey, std::vector<NodePtr>> siblings_;  ///< In dependency order.
  std::map<std::tuple<const Node*, Form, std::size_t>, std::size_t> store_of_;
  std::map<std::size_t, std::vector<std::size_t>> readers_;  ///< The loads from each store.
  std::vector<std::pair<std::size_t, std::size_t>> bases_;   ///< A store, and a load.
  std::map<std::pair<const Node*, View>, std::size_t> lowered_;
  std::map<ValueKey, std::size_t> distinct_;
};

}  // namespace

std::vector<graph::NodePtr> roots_of(const std::vector<Output>& outputs) {
  std::vector<graph::NodePtr> roots(outputs.size());
  std::ranges::transform(outputs, roots.begin(), &Output::node);
  return roots;
}

Lowered lower(const std::vector<Output>& outputs, std::int64_t hoist_bytes,
              const StorageChoices& choices) {
  return Lowerer(outputs, hoist_bytes, choices).take();
}

}  // namespace headrace::plan
