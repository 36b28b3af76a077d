// Turns a fused kernel into a GPU's source. Only the tables' text and users' functions go into it:
// scalars, extents and addresses are arguments, so one compiled kernel serves every shape and every
// constant.
#pragma once

#include "codegen/source.hpp"
#include "plan/lower/fused.hpp"

namespace headrace::codegen {

/// What one launch computes: the reductions over one set of axes. The first also does the writes.
/// A reduction by label is a work of its own, and never that first one.
///
/// Its entries are its name and `_run`, and if it has reductions, `_gather` and `_reset`.
struct Work {
  std::string name;
  std::vector<plan::Fold> folds;
  std::int64_t state_bytes = 0;  ///< Of the largest state.
  bool counts = false;           ///< Whether it is a sum of integers by label.

  std::int64_t groups() const { return folds.empty() ? 0 : folds[0].groups; }
};

struct FusedSource : Source {
  FusedSource(const plan::FusedKernel& kernel, const Variant& variant);

  std::vector<Work> works;
  std::size_t rank = 1;
  std::vector<ops::Item> constants;
  std::vector<std::int64_t> item_bytes;  ///< Of each operand; 1 for an index.
};

/// How many states of each reduction the blocks of one launch may leave in the workspace.
std::int64_t workspace_states(const plan::FusedKernel& kernel);
/// The same for a reduction by label.
std::int64_t workspace_states(const plan::FusedKernel& kernel, std::int64_t groups);
std::int64_t workspace_bytes(const plan::FusedKernel& kernel);

}  // namespace headrace::codegen
