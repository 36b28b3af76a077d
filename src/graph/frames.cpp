#include "graph/frames.hpp"

#include <map>

#include "graph/build/join.hpp"
#include "graph/build/term.hpp"
#include "graph/identity.hpp"
#include "graph/kernel.hpp"
#include "ops/user_source.hpp"

namespace headrace::graph {
namespace {

/// The function that merges two results of a reduction, or null if it takes more than that.
const char* merger_of(std::string_view reduction) {
  static const std::map<std::string_view, const char*> all{
      {"sum", "add"},        {"nansum", "add"},       {"count_nonzero", "add"},
      {"prod", "multiply"},  {"nanprod", "multiply"}, {"min", "minimum"},
      {"max", "maximum"},    {"nanmin", "fmin"},      {"nanmax", "fmax"},
      {"any", "bitwise_or"}, {"all", "bitwise_and"}};
  return all.contains(reduction) ? all.at(reduction) : nullptr;
}

/// Without the length of axis 0.
Shape row_shape(const Node& node) { return {node.shape.begin() + 1, node.shape.end()}; }

void add_step(Digest& digest, const Node& node) {
  digest.add(
      Shape{static_cast<std::int64_t>(node.operation.index()), static_cast<int>(node.dtype)});
  if (const auto* literal = node.as<Literal>()) return digest.add_bytes(*literal->bytes);
  if (const auto* kernel = kernel_of(node)) digest.add(kernel->name());
  const auto* apply = node.as<Apply>();
  if (apply == nullptr) return digest.add(details(node));
  digest.add(apply->function->name);
  if (apply->function->user != nullptr) digest.add(apply->function->user->definition({}));
}

/// A guard may stand for a length that was only guessed, and the other two differ from graph to
/// graph.
bool has_no_name(const Node& node) {
  const auto* apply = node.as<Apply>();
  return node.as<Guard>() != nullptr || node.is_fresh_seed() ||
         (apply != nullptr && apply->function->compiled != nullptr) ||
         (kernel_of(node) != nullptr && kernel_of(node)->user_code() != nullptr);
}

bool uses_rows(const Selection& selection, std::size_t from_axis) {
  return std::any_of(selection.begin() + from_axis, selection.end(),
                     [](const AxisMap& map) { return map.step != 0 && map.from == 0; });
}

/// Whether row i of the kernel's output takes row i of a growing input, and is the same for any
/// length.
bool is_rowwise(const Kernel& kernel, std::size_t input, bool grows) {
  const auto footprint = kernel.footprint(input);
  if (!footprint.is_regular() || kernel.whole_axes[0] || kernel.cell[0] != 1 ||
      (kernel.carry && kernel.carry->axis == 0))
    return false;
  for (std::size_t axis = 0; axis < footprint.ranges.size(); ++axis) {
    const auto& range = footprint.ranges[axis];
    const bool follows = range.moves() && range.from == 0 && footprint.summed_axis != axis;
    if (grows && axis == 0 ? !follows || range.pace != 1 || range.low != 0 || range.high != 0
                           : follows)
      return false;
  }
  return true;
}

}  // namespace

Framewise::Framewise(const std::vector<NodePtr>& roots, const Inputs& inputs) {
  for (const auto& node : in_dependency_order(roots)) {
    const auto* input = node->as<Input>();
    known_.emplace(node.get(), input != nullptr     ? inputs(*input)
                               : has_no_name(*node) ? Names()
                                                    : names_of(*node));
  }
}

std::vector<std::string> Framewise::row_sources(const Node& node) const {
  const auto& arguments = node.arguments;
  std::vector<std::string> sources;
  for (std::size_t i = 0;
       i < arguments.size() && !node.shape.empty() && element_count(node.shape) > 0; ++i) {
    const auto& [whole, rows] = known_.at(arguments[i].get());
    bool takes_rows = node.is_one_of<Cast, Apply, Check, Keep, Reshape>() ||
                      (node.as<Search>() != nullptr && i == 1) ||
                      (node.as<Join>() != nullptr && arguments[i]->shape[0] == node.shape[0]);
    bool takes_whole = node.as<Search>() != nullptr && i == 0;
    if (const auto* select = node.as<Select>()) {
      const auto& maps = select->selection;
      takes_rows = !maps.empty() && maps[0].from == 0 && maps[0].step > 0 && !uses_rows(maps, 1);
      takes_whole = !uses_rows(maps, 0);
    } else if (const auto* reduce = node.as<Reduce>()) {
      takes_rows = !reduce->axes[0] && reduce->groups == 0;
    } else if (const auto* take = node.as<Take>()) {
      (i == 0 ? takes_rows : takes_whole) = take->axis != 0;
    } else if (const auto* kernel = kernel_of(node);
               kernel != nullptr &&
               std::ranges::any_of(arguments, std::bind_front(&Framewise::grows, this))) {
      takes_rows = is_rowwise(*kernel, i, true);
      takes_whole = is_rowwise(*kernel, i, false);
    }
    if (sources.emplace_back(takes_rows ? rows : takes_whole ? whole : "").empty()) return {};
  }
  return sources;
}

Framewise::Names Framewise::names_of(const Node& node) const {
  const auto name_for = [&](std::string_view kind, const Shape& shape,
                            const std::vector<std::string>& sources) {
    Digest digest;
    digest.add(kind);
    add_step(digest, node);
    digest.add(shape);
    for (const auto& source : sources) digest.add(source);
    return digest.hex();
  };
  Names names;
  std::vector<std::string> wholes(node.arguments.size());
  std::ranges::transform(node.arguments, wholes.begin(),
                         [&](const NodePtr& argument) { return known_.at(argument.get()).whole; });
  if (std::ranges::none_of(wholes, &std::string::empty))
    names.whole = name_for("whole", node.shape, wholes);
  const auto sources = row_sources(node);
  if (sources.empty()) return names;
  const auto* select = node.as<Select>();
  const bool is_start = select != nullptr && node.shape[0] > 1 &&
                        select->selection == identity_selection(node.shape) &&
                        row_shape(node) == row_shape(*node.arguments[0]);
  names.rows = is_start ? sources[0] : name_for("rows", row_shape(node), sources);
  return names;
}

std::string Framewise::rows_of(const Node& node) const {
  const auto& names = known_.at(&node);
  return names.whole.empty() ? names.rows : "";
}

std::string Framewise::total_of(const Node& node) const {
  const auto* reduce = node.as<Reduce>();
  if (reduce == nullptr || !known_.at(&node).whole.empty() || !reduce->axes[0] ||
      reduce->reduction->family == ops::Family::position || is_complex(node.arguments[0]->dtype))
    return {};
  const auto* merger = merger_of(reduce->reduction->name);
  if (reduce->groups != 0 && (merger == nullptr || std::string_view(merger) != "add")) return {};
  Digest digest;
  add_step(digest, node);
  for (const auto& argument : node.arguments) {
    const auto& rows = known_.at(argument.get()).rows;
    if (rows.empty()) return {};
    digest.add(rows);
  }
  return digest.hex();
}

std::vector<NodePtr> partial_state(const Node& reduction, std::int64_t first,
                                   const std::vector<NodePtr>& before) {
  if (first == reduction.arguments[0]->shape[0]) return before;
  auto arguments = reduction.arguments;
  for (auto& argument : arguments) argument = slice_axis(without_labels(argument), 0, {first});
  const Term x = arguments[0];
  const auto& whole = *reduction.as<Reduce>();
  const auto name = whole.reduction->name;
  const auto over = [&](std::string_view other, const Term& values) -> Term {
    const auto* row = ops::find_reduction(other);
    arguments[0] = values;
    return make({Reduce{row, whole.axes, 0, whole.groups}, arguments,
                 row->reducer(values->dtype).result, reduction.shape});
  };
  if (const auto* merger = merger_of(name)) {
    const auto state =
        over(name, whole.reduction->family == ops::Family::total && is_inexact(x->dtype)
                       ? x.as(DType::float64)
                       : x);
    return {before.empty() ? state : Term(ufunc(merger, {before[0], state}))};
  }
  const bool skips = name != whole.reduction->plain;
  const auto wide = x.as(DType::float64);
  const Term count =
      skips ? over("count_nonzero", ~is_nan(x)).as(DType::float64)
            : Term(broadcast(
                  constant(static_cast<double>(element_count(restrict_to(x->shape, whole.axes))),
                           DType::float64),
                  reduction.shape));
  const auto sum = over(skips ? "nansum" : "sum", wide);
  std::vector<NodePtr> state{count, sum};
  if (whole.reduction->family == ops::Family::spread) {
    auto squares = where(count > 0, over(skips ? "nanvar" : "var", wide) * count, 0);
    if (!before.empty()) {
      const Term earlier = before[0];
      const auto gap = sum / count - Term(before[1]) / earlier;
      squares = squares + before[2] +
                where(count * earlier > 0, gap * gap * (count * earlier / (count + earlier)), 0);
    }
    state.push_back(squares);
  }
  for (std::size_t i = 0; !before.empty() && i < 2; ++i) state[i] = Term(state[i]) + before[i];
  return state;
}

NodePtr finished_state(const Node& reduction, const std::vector<NodePtr>& state) {
  if (state.size() == 1) return cast(state[0], reduction.dtype);
  const Term count = state[0];
  if (state.size() == 2) return (state[1] / count).as(reduction.dtype);
  const auto& whole = *reduction.as<Reduce>();
  const auto freedom = count - whole.ddof;
  auto variance = state[2] / maximum(freedom, 0);
  if (whole.reduction->name != whole.reduction->plain)
    variance = where(freedom > 0, variance, std::numeric_limits<double>::quiet_NaN());
  return cast(whole.reduction->plain == "std" ? ufunc("sqrt", {variance}) : NodePtr(variance),
              reduction.dtype);
}

}  // namespace headrace::graph
