// Finds the indices of an axis that have some labels.
#pragma once

#include "functions/evaluator.hpp"
#include "functions/registry/value.hpp"

namespace headrace::fn {

/// It has one of the first three.
struct Found {
  std::optional<std::int64_t> index{};  ///< Which drops the axis.
  std::vector<Slice> stretches{};       ///< One after another.
  NodePtr indices{};
  /// If longitudes were found a whole turn away, where those that were asked for start.
  std::optional<double> west{};
};

/// `wanted` is a label, a list of them or a range. Throws ProgramError, also if a range is empty.
Found look_up_labels(const Axis& axis, const Value& wanted, bool is_nearest, Evaluator& evaluator);

}  // namespace headrace::fn
