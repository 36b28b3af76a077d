#pragma once

#include "cpu/executable.hpp"
#include "cpu/target.hpp"

namespace headrace::cpu {

/// Sorts each run with Highway's vectorised quicksort, which picks its own instruction set.
std::unique_ptr<Executable> prepare(const plan::SortKernel& kernel, const Target& target);

}  // namespace headrace::cpu
