#include "plan/lower/resliced.hpp"

#include <algorithm>
#include <map>

#include "graph/build/views.hpp"

namespace headrace::plan {
namespace {

using namespace graph;

/// Up to this many reads of one array cost less than another pass, perhaps through scratch.
constexpr double most_reads = 8;

struct Uses {
  double slices = 0;
  bool whole = false;
  double share = 0;  ///< Of its elements, added up over the slices.
  double reads = 1;  ///< How often computing it reads any one array.

  double ways() const { return slices + (whole ? 1 : 0); }
};

bool is_slice(const Node& node) {
  return node.as<Select>() != nullptr &&
         element_count(node.shape) <= element_count(node.arguments[0]->shape) &&
         element_count(node.shape) > 1;
}

}  // namespace

std::set<const Node*> resliced_nodes(const std::vector<NodePtr>& nodes) {
  std::map<const Node*, Uses> uses;
  for (const auto& node : nodes) {
    for (const auto& argument : node->arguments) {
      auto& use = uses[argument.get()];
      use.whole = use.whole || !is_slice(*node);
      if (!is_slice(*node)) continue;
      use.slices += 1;
      use.share += static_cast<double>(element_count(node->shape)) /
                   static_cast<double>(element_count(argument->shape));
    }
  }
  std::set<const Node*> stored;
  for (const auto& node : nodes) {
    if (!node->is_fusible()) continue;  // It is stored anyway.
    auto& use = uses[node.get()];
    for (const auto& argument : node->arguments) {
      const auto& below = uses[argument.get()];
      use.reads = std::max(use.reads, below.reads * (is_slice(*node) ? below.ways() : 1));
    }
    // Slices that leave most of it out are cheaper to compute than the whole.
    const bool multiplies = use.reads > 1 && use.ways() > 1 && use.reads * use.ways() > most_reads;
    const bool is_view_of_stored = node->is_view() && !under_views(node).first->is_fusible();
    if (multiplies && !is_view_of_stored && (use.whole || use.share >= 0.5)) {
      stored.insert(node.get());
      use.reads = 1;
    }
  }
  return stored;
}

}  // namespace headrace::plan
