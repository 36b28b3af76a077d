// The kernels on windows that CUDA has its own ways with.
#pragma once

#include "backends/cuda/runtime/module.hpp"
#include "backends/gpu/windowed.hpp"
#include "functions/custom/custom_kernel.hpp"

namespace headrace::cuda {

using gpu::workspace_bytes;
inline std::int64_t workspace_bytes(const fn::CustomKernel& kernel) { return kernel.room_bytes; }
std::int64_t workspace_bytes(const fn::SortKernel& kernel);

std::unique_ptr<Executable> prepare(const fn::CustomKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const fn::ScanKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const fn::SortKernel& kernel, Modules& modules);

/// For a tape that calls a user's compiled code, which NVRTC cannot take in.
std::unique_ptr<Executable> around_calls(const plan::FusedKernel& kernel, Modules& modules);

}  // namespace headrace::cuda
