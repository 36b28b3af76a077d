// The kernels that leave their arithmetic to CLBlast and VkFFT.
#pragma once

#include "backends/opencl/runtime/programs.hpp"
#include "functions/fft/fourier_kernel.hpp"
#include "functions/linalg/kernels/product.hpp"

namespace headrace::opencl {

/// These throw ResourceError if it is not installed, or was not when this was built.
std::string clblast_path();
std::string vkfft_version();

std::int64_t workspace_bytes(const fn::ProductKernel& kernel);
std::int64_t workspace_bytes(const fn::FourierKernel& kernel);

std::unique_ptr<gpu::Executable> prepare(const fn::ProductKernel& kernel, Programs& programs);
std::unique_ptr<gpu::Executable> prepare(const fn::FourierKernel& kernel, Programs& programs);

}  // namespace headrace::opencl
