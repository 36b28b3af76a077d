#include "plan/rewrite/chains.hpp"

#include <unordered_map>

namespace headrace::plan {
namespace {

using namespace graph;

/// Checkpoints rest on these: see choices.hpp. A longer kernel would take a GPU's compiler seconds.
constexpr int least_cut_chain = 256;
constexpr int most_uncut_chain = 384;
/// In y = y - mean(y), each reduction computes all of the chain again, in a pass of its own.
constexpr int length_of_reduction = 16;

struct FusedChain {
  int length = 0;
  std::uint64_t recent = 0;  ///< A byte for each of its last operations.
  std::int64_t reduced = 0;  ///< The elements that its last reduction went through.
};

std::uint64_t mark_of(const Node& node) {
  std::uint64_t mark = node.operation.index() + 7 * static_cast<std::uint64_t>(node.dtype);
  if (const auto* apply = node.as<Apply>()) {
    for (const unsigned char letter : apply->function->name) mark = 31 * mark + letter;
  }
  return mark % 251;
}

}  // namespace

Roots cut_chains(const Roots& roots) {
  if (std::ranges::all_of(roots, [](const NodePtr& root) {
        return root->depth < 2 * least_cut_chain / length_of_reduction;
      }))
    return roots;
  std::unordered_map<const Node*, FusedChain> chains;
  std::optional<std::uint64_t> cut_after;
  return with_each_replaced(roots, [&](const NodePtr& node) {
    FusedChain own;
    for (const auto& argument : node->arguments) {
      const auto known = chains.find(argument.get());
      if (known != chains.end() && known->second.length >= own.length) own = known->second;
    }
    if (node->as<Reduce>() != nullptr && own.length > 0)
      chains[node.get()] = {own.length + length_of_reduction, own.recent,
                            element_count(node->arguments[0]->shape)};
    if (!node->is_fusible() && node->as<Take>() == nullptr) return node;
    own = {own.length + 1, own.recent << 8 | mark_of(*node), own.reduced};
    // A view may be far larger than what it shows, and a reduction's result is not what is handed
    // on.
    const bool is_fit = !node->is_view() && element_count(node->shape) >= own.reduced;
    const auto most = most_uncut_chain * (is_fit ? 1 : 2);
    if (element_count(node->shape) > 0 &&
        (own.length >= most || (own.length >= least_cut_chain && own.recent == cut_after))) {
      cut_after = own.recent;
      return kept(node);
    }
    chains[node.get()] = own;
    return node;
  });
}

}  // namespace headrace::plan
