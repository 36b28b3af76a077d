// The kernels that this back end implements. Any other runs on the host.
#pragma once

#include "backends/opencl/runtime/programs.hpp"

namespace headrace::opencl {

bool implements(const Properties& device, const graph::Kernel& kernel);
/// It compiles a user's functions to find out.
/// It tries to compile the users' functions.
bool implements(const Properties& device, const plan::FusedKernel& kernel,
                const std::filesystem::path& cache);

std::int64_t workspace_of(const plan::Computation& computation);
std::unique_ptr<gpu::Executable> executable_of(const plan::Computation& computation,
                                               Programs& programs);

}  // namespace headrace::opencl
