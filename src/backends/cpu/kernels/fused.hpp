#pragma once

#include "backends/cpu/executable.hpp"
#include "backends/cpu/target.hpp"

namespace headrace::cpu {

/// Interprets the tape over blocks that stay in the L1 cache, with one vector loop per instruction.
std::unique_ptr<Executable> prepare(const plan::FusedKernel& kernel, const Target& target);

}  // namespace headrace::cpu
