#pragma once

#include "cpu/executable.hpp"
#include "cpu/target.hpp"

namespace headrace::cpu {

/// Runs along each line in order, with neighbouring lines in the lanes of a vector.
std::unique_ptr<Executable> prepare(const plan::ScanKernel& kernel, const Target& target);

}  // namespace headrace::cpu
