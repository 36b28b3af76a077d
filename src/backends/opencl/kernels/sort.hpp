#pragma once

#include "backends/gpu/windowed.hpp"
#include "backends/opencl/runtime/programs.hpp"

namespace headrace::opencl {

std::int64_t workspace_bytes(const fn::SortKernel& kernel);
std::unique_ptr<gpu::Executable> prepare(const fn::SortKernel& kernel, Programs& programs);

}  // namespace headrace::opencl
