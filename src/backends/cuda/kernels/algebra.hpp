// The kernels that leave their arithmetic to cuBLAS, cuSOLVER and cuFFT.
#pragma once

#include "backends/cuda/runtime/module.hpp"
#include "functions/fft/fourier_kernel.hpp"
#include "functions/linalg/kernels/factor.hpp"
#include "functions/linalg/kernels/product.hpp"
#include "functions/linalg/kernels/triangular.hpp"

namespace headrace::cuda {

/// What cuBLAS is given of the room that the planner allows.
std::int64_t blas_workspace_bytes(std::int64_t room_bytes);

std::int64_t workspace_bytes(const fn::ProductKernel& kernel);
std::int64_t workspace_bytes(const fn::TriangularKernel& kernel);
std::int64_t workspace_bytes(const fn::FourierKernel& kernel);
/// Only cuSOLVER knows what it needs, and it needs a context to say. So the first is a guess.
std::int64_t workspace_bytes(const fn::FactorKernel& kernel);
std::int64_t workspace_bytes(const fn::FactorKernel& kernel, Vendor& vendor);

std::unique_ptr<Executable> prepare(const fn::ProductKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const fn::TriangularKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const fn::FactorKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const fn::FourierKernel& kernel, Modules& modules);

}  // namespace headrace::cuda
