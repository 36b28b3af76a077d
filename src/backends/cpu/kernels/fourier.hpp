#pragma once

#include "backends/cpu/executable.hpp"
#include "backends/cpu/target.hpp"
#include "functions/fft/fourier_kernel.hpp"

namespace headrace::cpu {

/// Throws ResourceError if there is none.
std::string fftw_version();

std::unique_ptr<Executable> prepare(const fn::FourierKernel& kernel, const Target& target);

}  // namespace headrace::cpu
