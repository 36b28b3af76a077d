#include "plan/search/loops.hpp"

#include <unordered_map>

#include "plan/cost/constants.hpp"

namespace headrace::plan {
namespace {

struct Handing {
  bool feeds_window = false;
  int elementwise_readers = 0;
  bool follows_kernel = false;  ///< Whether its own elementwise work reads a kernel's result.
  int rounds = 0;               ///< The most that have ended on any way to it.
};

}  // namespace

bool cut_rounds(const std::vector<Output>& outputs, int rounds, StorageChoices& choices) {
  const auto nodes = graph::in_dependency_order(roots_of(outputs));
  std::unordered_map<const graph::Node*, Handing> all;
  for (const auto& node : nodes) {
    for (const auto& argument : node->arguments) {
      all[argument.get()].feeds_window |= node->is_windowed();
      all[argument.get()].elementwise_readers += node->as<graph::Apply>() != nullptr ? 1 : 0;
    }
  }
  auto chosen = choices;
  int most = 0;
  for (const auto& node : nodes) {
    auto& own = all[node.get()];
    for (const auto& argument : node->arguments) {
      const auto& below = all[argument.get()];
      own.follows_kernel |=
          node->is_fusible() && (below.follows_kernel || kernel_of(*argument) != nullptr);
      own.rounds = std::max(own.rounds, below.rounds);
    }
    if (node->as<graph::Input>() != nullptr && own.elementwise_readers >= least_rounds)
      chosen.shared.insert(node.get());
    if (node->is_view() || !own.follows_kernel || !own.feeds_window || own.elementwise_readers == 0)
      continue;
    most = std::max(most, ++own.rounds);
    if (own.rounds % rounds == 0) chosen.kept.try_emplace(node.get());
    chosen.shared.insert(node.get());
    own.follows_kernel = false;
  }
  if (most + 1 < least_rounds || most < rounds / 2) return false;
  choices = std::move(chosen);
  return true;
}

}  // namespace headrace::plan
