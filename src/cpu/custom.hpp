#pragma once

#include "cpu/executable.hpp"
#include "cpu/target.hpp"

namespace headrace::cpu {

std::unique_ptr<Executable> prepare(const plan::CustomKernel& kernel, const Target& target);

}  // namespace headrace::cpu
