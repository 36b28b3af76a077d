#pragma once

#include "backends/cpu/executable.hpp"
#include "backends/cpu/target.hpp"
#include "functions/numpy/scan_kernel.hpp"

namespace headrace::cpu {

/// Runs along each line in order, with neighbouring lines in the lanes of a vector.
std::unique_ptr<Executable> prepare(const fn::ScanKernel& kernel, const Target& target);

}  // namespace headrace::cpu
