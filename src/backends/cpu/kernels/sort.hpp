#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include "backends/cpu/executable.hpp"
#include "backends/cpu/target.hpp"
#include "functions/selection/sort_kernel.hpp"

namespace headrace::cpu {

/// Sorts each run with Highway's vectorised quicksort, which picks its own instruction set.
/// This thread's.
const hwy::Sorter& sorter();

std::unique_ptr<Executable> prepare(const fn::SortKernel& kernel, const Target& target);

}  // namespace headrace::cpu
