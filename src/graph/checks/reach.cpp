#include "graph/checks/reach.hpp"

#include "core/overloaded.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/join.hpp"
#include "graph/build/reduce.hpp"
#include "graph/build/term.hpp"
#include "graph/build/views.hpp"
#include "graph/kernel.hpp"

namespace headrace::graph {
namespace {

/// The node's operation, with the flags in the place of its first argument.
NodePtr applied_to(const Node& node, const NodePtr& flags) {
  Node same{node.operation, node.arguments, flags->dtype, node.shape};
  same.arguments[0] = flags;
  return make(std::move(same));
}

bool covers_all(const Select& select, const Shape& outer, const Shape& inner) {
  for (std::size_t axis = 0; axis < inner.size(); ++axis) {
    const auto& map = select.selection[axis];
    if (inner[axis] > 1 && (map.step == 0 || outer[map.from] != inner[axis])) return false;
  }
  return true;
}

bool is_nonzero_number(const NodePtr& node) {
  const auto* known = under_views(node).first->as<Constant>();
  return known != nullptr && std::abs(ops::to_complex(known->value)) > 0;
}

}  // namespace

std::string_view function_of(const Node& node) {
  const auto* apply = node.as<Apply>();
  const bool is_row =
      apply != nullptr && !apply->function->is_primitive && apply->function->compiled == nullptr;
  return is_row ? apply->function->name : "";
}

std::string_view connective_of(const Node& node) {
  const auto name = node.dtype == DType::boolean ? function_of(node) : "";
  if (name.ends_with("_and") || name == "multiply" || name == "minimum") return "and";
  return name.ends_with("_or") || name == "add" || name == "maximum" ? "or" : "";
}

NodePtr reached(const Node& node, std::size_t argument, const NodePtr& flags) {
  const auto everything = [&] { return broadcast(reduce("any", flags, {}), node.shape); };
  return std::visit(
      Overloaded{
          [&](const Join& join) {
            Node same{join, {}, DType::boolean, node.shape};
            for (const auto& part : node.arguments)
              same.arguments.push_back(full(part->shape, number(false), {}));
            same.arguments[argument] = flags;
            return make(std::move(same));
          },
          [&](const Reduce& op) {
            if (argument > 0) return everything();
            Node same{
                Reduce{ops::find_reduction(op.groups > 0 ? "max" : "any"), op.axes, 0, op.groups},
                node.arguments, DType::boolean, node.shape};
            same.arguments[0] = flags;
            return make(std::move(same));
          },
          [&](const Take& take) {
            return argument == 0
                       ? applied_to(node, flags)
                       : broadcast(along_axis(flags, take.axis, node.shape.size()), node.shape);
          },
          [&](const Gather&) { return argument == 0 ? applied_to(node, flags) : flags; },
          [&](const Search&) { return argument == 0 ? everything() : flags; },
          [&](const Guard&) { return argument == 0 ? flags : nullptr; },
          [&](const Keep&) { return flags; },
          [&](const KernelCall& called) { return called.kernel->reached(argument, flags); },
          [&](const Pack& pack) {
            return argument == 0 && !pack.gives_positions ? applied_to(node, flags) : everything();
          },
          [&](const auto&) { return node.is_view() ? applied_to(node, flags) : everything(); }},
      node.operation);
}

bool uses_all(const Node& node, std::size_t argument) {
  if (element_count(node.shape) == 0) return false;
  if (const auto* select = node.as<Select>())
    return covers_all(*select, node.shape, node.arguments[0]->shape);
  if (const auto* reduce = node.as<Reduce>()) return reduce->groups == 0 || argument > 0;
  if (is_overlaid(node)) return argument + 1 == node.arguments.size();
  if (node.is_one_of<Take, Gather, Pack>()) return argument > 0;
  if (node.as<Guard>() != nullptr || function_of(node) == "where") return argument == 0;
  if (!connective_of(node).empty()) return false;
  return function_of(node) != "multiply" || is_nonzero_number(node.arguments[1 - argument]);
}

std::unordered_set<const Node*> wholly_used(const std::vector<NodePtr>& roots,
                                            const std::vector<NodePtr>& nodes) {
  std::unordered_set<const Node*> used;
  for (const auto& root : roots) used.insert(root.get());
  for (auto each = nodes.rbegin(); each != nodes.rend(); ++each) {
    const auto& node = **each;
    for (std::size_t i = 0; used.contains(&node) && i < node.arguments.size(); ++i) {
      if (uses_all(node, i)) used.insert(node.arguments[i].get());
    }
  }
  return used;
}

}  // namespace headrace::graph
