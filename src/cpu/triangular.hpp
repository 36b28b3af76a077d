#pragma once

#include "cpu/executable.hpp"
#include "cpu/target.hpp"

namespace headrace::cpu {

std::unique_ptr<Executable> prepare(const plan::TriangularKernel& kernel, const Target& target);

}  // namespace headrace::cpu
