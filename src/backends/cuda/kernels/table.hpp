// The kernels that this back end implements. Any other runs on the host.
#pragma once

#include "backends/cuda/runtime/module.hpp"

namespace headrace::cuda {

bool implements(const graph::Kernel& kernel);

/// Without the modules of an open device, it may be a guess.
std::int64_t workspace_of(const plan::Computation& computation, const Modules* modules);
std::unique_ptr<Executable> executable_of(const plan::Computation& computation, Modules& modules);

}  // namespace headrace::cuda
