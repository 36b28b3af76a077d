#pragma once

#include <headrace/bench.hpp>

namespace headrace::command {

/// The arguments of `headrace bench`.
struct BenchRequest {
  BenchOptions options;
  bool json = false;
};

/// Throws Interrupted if a signal stopped it.
void run_bench(const BenchRequest& request);

}  // namespace headrace::command
