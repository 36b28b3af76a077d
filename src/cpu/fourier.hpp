#pragma once

#include "cpu/executable.hpp"
#include "cpu/target.hpp"

namespace headrace::cpu {

/// Throws ResourceError if there is none.
std::string fftw_version();

std::unique_ptr<Executable> prepare(const plan::FourierKernel& kernel, const Target& target);

}  // namespace headrace::cpu
