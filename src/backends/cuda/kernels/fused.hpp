#pragma once

#include "backends/cuda/runtime/module.hpp"
#include "backends/cuda/source/fused_source.hpp"

namespace headrace::cuda {

std::unique_ptr<Executable> prepare(const plan::FusedKernel& kernel, Modules& modules);
/// The same for a tape that calls a user's compiled code, which NVRTC cannot take in.
std::unique_ptr<Executable> around_calls(const plan::FusedKernel& kernel, Modules& modules);

}  // namespace headrace::cuda
