#pragma once

#include "backends/gpu/compiler.hpp"
#include "codegen/fused_source.hpp"

namespace headrace::gpu {

/// Its tape calls none of a user's compiled code.
std::unique_ptr<Executable> prepare(const plan::FusedKernel& kernel, Compiler& compiler);

}  // namespace headrace::gpu
