#pragma once

#include "backends/cpu/executable.hpp"
#include "backends/cpu/target.hpp"
#include "functions/custom/custom_kernel.hpp"

namespace headrace::cpu {

std::unique_ptr<Executable> prepare(const fn::CustomKernel& kernel, const Target& target);

}  // namespace headrace::cpu
