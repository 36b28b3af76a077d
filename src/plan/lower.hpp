// Lowering pushes every view down to the arrays that are read, and cuts the graph wherever a node
// has to be stored: at reductions, at costly work that is then broadcast, and see resliced.hpp.
//
// What remains is a list of targets, each an elementwise expression over its own domain. A stored
// node is computed only as far as its readers need it, so mean(a, axis=0)[5] reads a[:, 5].
#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

struct Output {
  expr::NodePtr node;
  Layout layout;
};

/// An element of an expression. Equal values are one.
struct Value {
  Instruction instruction;  ///< Its arguments are other values; its operand is not yet known.
  std::size_t store = 0;    ///< For a load, with `view`.
  std::optional<View> view{};
  Linear index{};
};

struct Target {
  Shape domain;
  std::size_t value = 0;
  std::optional<expr::Reduce> reduce{};
  std::vector<std::size_t> stores{};
};

struct Lowered {
  std::vector<Store> stores;    ///< Intermediates are in scratch.
  std::vector<Value> values;    ///< Each after its arguments.
  std::vector<Target> targets;  ///< Each after those whose stores it reads.

  /// The values that these targets need, in order.
  std::vector<std::size_t> values_for(const std::vector<std::size_t>& chosen) const;
};

/// The outputs' graph must be simplified. Broadcast work is stored if it takes up to `hoist_bytes`.
Lowered lower(const std::vector<Output>& outputs, std::int64_t hoist_bytes);

}  // namespace headrace::plan
