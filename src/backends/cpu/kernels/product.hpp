#pragma once

#include "backends/cpu/executable.hpp"
#include "backends/cpu/target.hpp"
#include "functions/linalg/kernels/product.hpp"

namespace headrace::cpu {

std::unique_ptr<Executable> prepare(const fn::ProductKernel& kernel, const Target& target);

}  // namespace headrace::cpu
