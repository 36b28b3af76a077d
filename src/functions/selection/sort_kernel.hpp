#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// Sorts each `run_length` elements along the last axis, of which only a line's last are fewer.
/// They are unsigned keys of 4 or 8 bytes, or of 16 in the bits of a complex128, with the imaginary
/// part as the upper half.
class SortKernel final : public Kernel {
 public:
  SortKernel(std::int64_t run, const Node& argument);

  std::string name() const override { return "sort"; }
  Shape parameters() const override { return {run_length}; }
  NodePtr reached(std::size_t /*input*/, const NodePtr& flags) const override {
    return any_along(flags, -1, shape);
  }
  /// A long line is sorted in runs, which are then merged.
  NodePtr split(const NodePtr& sort, const Limits& limits) const override;
  KernelPtr fitted(const Node& node, const Limits& limits) const override;
  double cpu_ns_per_element() const override;
  Shape tile_for(const Shape& extent, int workers) const override;
  std::string describe(const std::vector<std::string>& names) const override;

  /// Whether it has many lines that are so short that a core sorts them fastest side by side.
  bool suits_network() const;

  DType keys;
  std::int64_t run_length;
  std::int64_t batch = 0;  ///< How many keys of short runs a device may copy aside at once.
};

NodePtr sort_runs(const NodePtr& keys, std::int64_t run);

}  // namespace headrace::fn
