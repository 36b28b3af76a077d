#pragma once

#include "expr/crossing.hpp"

namespace headrace::plan {

/// Its third operand keeps each line's state between launches, along the scanned axis. A launch
/// that starts at index 0 of that axis starts afresh.
struct ScanKernel {
  expr::Scan scan;
  DType dtype = DType::float64;
  std::size_t rank = 1;
};

/// How many numbers a line's state has.
std::int64_t carried(const expr::Scan& scan);

Shape tile_for(const ScanKernel& kernel, const Shape& extent, int workers);
double cpu_ns_per_element(const ScanKernel& kernel);
std::vector<std::string> describe(const ScanKernel& kernel, const std::vector<std::string>& names);

}  // namespace headrace::plan
