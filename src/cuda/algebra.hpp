// The kernels that leave their arithmetic to cuBLAS, cuSOLVER and cuFFT.
#pragma once

#include "cuda/module.hpp"

namespace headrace::cuda {

/// What cuBLAS is given of the room that the planner allows.
std::int64_t blas_workspace_bytes(std::int64_t room_bytes);

std::int64_t workspace_bytes(const plan::ProductKernel& kernel);
std::int64_t workspace_bytes(const plan::TriangularKernel& kernel);
std::int64_t workspace_bytes(const plan::FourierKernel& kernel);
/// Only cuSOLVER knows what it needs, and it needs a context to say. So the first is a guess.
std::int64_t workspace_bytes(const plan::FactorKernel& kernel);
std::int64_t workspace_bytes(const plan::FactorKernel& kernel, Vendor& vendor);

std::string source_of(const plan::FourierKernel& kernel);

std::unique_ptr<Executable> prepare(const plan::ProductKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const plan::TriangularKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const plan::FactorKernel& kernel, Modules& modules);
std::unique_ptr<Executable> prepare(const plan::FourierKernel& kernel, Modules& modules);

}  // namespace headrace::cuda
