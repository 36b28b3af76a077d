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

template <class T>
std::int64_t word(T value) {
  if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<std::int64_t>(value);
  } else {
    return static_cast<std::int64_t>(value);
  }
}

Words words_of(const Selection& selection) {
  Words words;
  for (const auto& map : selection)
    words.insert(words.end(), {map.start, map.step, word(map.from)});
  return words;
}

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
          [](const Select& op) { return words_of(op.selection); },
          [](const Reduce& op) {
            return Words{address(op.reduction), static_cast<std::int64_t>(op.axes.to_ullong()),
                         std::bit_cast<std::int64_t>(op.ddof), op.groups};
          },
          [](const Join& op) {
            Words words;
            for (const auto& start : op.starts)
              words.insert(words.end(), start.begin(), start.end());
            return words;
          },
          [](const Stencil& op) {
            Words words{word(op.kind), word(op.mode),    op.rank,          op.up,
                        op.down,       word(op.divisor), word(op.outside), word(op.outside_key)};
            for (const auto* numbers : {&op.size, &op.before})
              words.insert(words.end(), numbers->begin(), numbers->end());
            for (const auto& tap : op.taps)
              words.insert(words.end(), {tap.at, word(tap.weight), tap.mirror_sign});
            return words;
          },
          [](const Scan& op) {
            Words words{word(op.kind), word(op.axis)};
            for (const auto& section : op.sections) {
              for (const double number : section) words.push_back(word(number));
            }
            return words;
          },
          [](const Sort& op) { return Words{op.run}; },
          [](const Regroup& op) {
            return Words{op.sorted, op.fan, op.run};
          },
          [](const Take& op) { return Words{word(op.axis)}; },
          [](const Gather& op) {
            auto words = words_of(op.selection);
            words.push_back(word(op.axis));
            return words;
          },
          [](const Search& op) { return Words{word(op.right)}; },
          [](const Pack& op) { return Words{op.row}; },
          [](const Guard& op) { return Words(op.message.begin(), op.message.end()); },
          [](const Product& op) {
            return Words{word(op.left), word(op.right), word(op.symmetric)};
          },
          [](const Factor& op) { return Words{word(op.kind)}; },
          [](const Triangular& op) {
            return Words{word(op.lower), word(op.unit_diagonal), word(op.from_right)};
          },
          [](const Fourier& op) {
            return Words{word(op.kind), word(op.axis)};
          },
          [](const Custom& op) { return Words{address(op.code.get())}; },
          [](const Keep&) { return Words{}; },
          [](const Iota&) { return Words{}; },
          [](const Cast& op) { return Words{word(op.keeps_bits)}; },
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
