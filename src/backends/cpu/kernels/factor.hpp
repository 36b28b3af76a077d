#pragma once

#include "backends/cpu/executable.hpp"
#include "backends/cpu/target.hpp"
#include "functions/linalg/kernels/factor.hpp"

namespace headrace::cpu {

std::unique_ptr<Executable> prepare(const fn::FactorKernel& kernel, const Target& target);

}  // namespace headrace::cpu
