#include "plan/simplify.hpp"

#include <bit>
#include <map>
#include <unordered_map>

#include "core/overloaded.hpp"

namespace headrace::plan {
namespace {

using namespace expr;
using Words = std::vector<std::int64_t>;

std::int64_t address(const void* pointer) { return reinterpret_cast<std::intptr_t>(pointer); }

/// What tells an operation from another of its kind.
Words details(const Node& node) {
  return std::visit(
      Overloaded{
          [](const Input& op) { return Words{address(op.source.get())}; },
          [](const Literal& op) { return Words{address(op.bytes.get())}; },
          [&](const Constant& op) {
            const auto bits =
                std::bit_cast<std::array<std::int64_t, 2>>(ops::encode(op.value, node.dtype));
            return Words(bits.begin(), bits.end());
          },
          [](const Apply& op) { return Words{address(op.function)}; },
          [](const Select& op) {
            Words words;
            for (const auto& map : op.selection) {
              words.insert(words.end(), {map.start, map.step, static_cast<std::int64_t>(map.from)});
            }
            return words;
          },
          [](const Reduce& op) {
            return Words{address(op.reduction), static_cast<std::int64_t>(op.axes.to_ullong()),
                         std::bit_cast<std::int64_t>(op.ddof)};
          },
          [](const Iota&) { return Words{}; },
          [](const Cast&) { return Words{}; },
          [](const Reshape&) { return Words{}; },
      },
      node.operation);
}

}  // namespace

std::vector<NodePtr> simplify(const std::vector<NodePtr>& roots) {
  using Key = std::tuple<std::size_t, DType, Shape, std::vector<NodePtr>, Words>;
  std::map<Key, NodePtr> distinct;
  std::unordered_map<const Node*, NodePtr> replacement;
  for (const auto& old : in_dependency_order(roots)) {
    Node node = *old;
    node.labels = nullptr;
    for (auto& argument : node.arguments) argument = replacement.at(argument.get());
    if (node.as<Cast>() != nullptr && node.dtype == node.arguments[0]->dtype) {
      replacement[old.get()] = node.arguments[0];
      continue;
    }
    auto& shared =
        distinct[{node.operation.index(), node.dtype, node.shape, node.arguments, details(node)}];
    if (!shared)
      shared = node.arguments == old->arguments && !old->labels ? old : make(std::move(node));
    replacement[old.get()] = shared;
  }
  std::vector<NodePtr> result;
  result.reserve(roots.size());
  for (const auto& root : roots) result.push_back(replacement.at(root.get()));
  return result;
}

}  // namespace headrace::plan
