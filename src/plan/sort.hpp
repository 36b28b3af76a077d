#pragma once

#include "expr/node.hpp"

namespace headrace::plan {

/// A launch starts with a run, and only the last run of a line is shorter.
struct SortKernel {
  std::int64_t run = 1;
  DType keys = DType::uint64;
  std::size_t rank = 1;
  std::int64_t batch = 0;  ///< How many keys of short runs a GPU may copy aside at once.
};

/// The same as `sort`, in runs of at most `most_bytes` that are then merged.
expr::NodePtr merge_sort(const expr::NodePtr& sort, std::int64_t most_bytes);

Shape tile_for(const SortKernel& kernel, const Shape& extent, int workers);
double cpu_ns_per_element(const SortKernel& kernel);
std::vector<std::string> describe(const SortKernel& kernel, const std::vector<std::string>& names);

}  // namespace headrace::plan
