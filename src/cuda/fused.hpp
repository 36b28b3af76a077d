#pragma once

#include "cuda/fused_source.hpp"
#include "cuda/module.hpp"

namespace headrace::cuda {

std::unique_ptr<Executable> prepare(const plan::FusedKernel& kernel, Modules& modules);

}  // namespace headrace::cuda
