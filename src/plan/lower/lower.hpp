// Lowering pushes every view down to the arrays that are read, and cuts the graph wherever a node
// has to be stored: at reductions, at costly work that is then broadcast, and see resliced.hpp.
// Work that crosses tiles reads and writes windows instead, whose targets are stages.
//
// What remains is a list of targets, each an elementwise expression over its own domain. A stored
// node is computed only as far as its readers need it, so mean(a, axis=0)[5] reads a[:, 5].
#pragma once

#include <map>
#include <set>
#include "plan/plan.hpp"

namespace headrace::plan {

struct Output {
  graph::NodePtr node;
  Layout layout;
};
std::vector<graph::NodePtr> roots_of(const std::vector<Output>& outputs);

/// An element of an expression. Equal values are one.
struct Value {
  Instruction instruction;  ///< Its arguments are other values; its operand is not yet known.
  std::size_t store = 0;    ///< For a load, with `view`.
  std::optional<View> view{};
  Linear index{};
  std::optional<std::size_t> along{};  ///< The axis of a gather or a search.
  const graph::Node* reads = nullptr;  ///< What must be stored if the view of a window regroups.
};

struct Target {
  Shape domain;
  std::size_t value = 0;
  std::optional<graph::Reduce> reduce{};
  std::vector<std::size_t> stores{};
  std::optional<std::size_t> label{};  ///< The value that groups a reduction.
  Shape origin{};                      ///< Where a stage's domain lies in its window.
  graph::NodePtr kernel{};  ///< Unless it is fused. The value then names its argument's window.
  std::vector<std::size_t> others{};  ///< The same for its further arguments.
};

struct Lowered {
  std::vector<Store> stores;                      ///< Intermediates are in scratch.
  std::vector<Value> values;                      ///< Each after its arguments.
  std::vector<Target> targets;                    ///< Each after those whose stores it reads.
  std::vector<std::vector<std::size_t>> fillers;  ///< For each store that is a window, its stages.

  /// The values that these targets need, in order.
  std::vector<std::size_t> values_for(const std::vector<std::size_t>& chosen) const;
  bool is_stage(const Target& target) const {
    return stores[target.stores[0]].place == Place::window;
  }
  /// The targets that fill their windows, in order.
  std::vector<std::size_t> stages_for(const std::vector<std::size_t>& chosen) const;
  /// All that they and their stages read, and the bases of the stores that they use.
  std::vector<Load> loads_for(std::vector<std::size_t> chosen) const;
};

/// What the planner has learnt from earlier attempts.
struct StorageChoices {
  /// Nodes to store whole, and if that is in scratch, in what chunks.
  std::map<const graph::Node*, Shape> kept;
  /// Inputs that all their readers take from one window.
  std::set<const graph::Node*> shared;
  std::set<const graph::Node*> never_shared;
  /// Whether each pass that needs the result of a cheap kernel computes it again.
  bool recomputes = false;
};

/// The outputs' graph must be simplified. Broadcast work is stored if it takes up to `hoist_bytes`.
Lowered lower(const std::vector<Output>& outputs, std::int64_t hoist_bytes,
              const StorageChoices& choices = {});

}  // namespace headrace::plan
