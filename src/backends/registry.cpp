#include "backends/registry.hpp"

#include <array>

#include "backends/cpu/blas.hpp"
#include "backends/cpu/device.hpp"
#include "backends/cpu/kernels/fourier.hpp"
#include "backends/cuda/backend.hpp"
#include "backends/opencl/backend.hpp"
#include "platform/library.hpp"

namespace headrace::backends {

std::unique_ptr<exec::Device> open_host(std::filesystem::path cache) {
  return cpu::make_device(*cpu::supported_targets().front(), std::move(cache));
}

std::string host_instructions() { return std::string(cpu::supported_targets().front()->name); }

std::vector<Finding> host_libraries() {
  return {platform::finding("OpenBLAS", cpu::blas_version),
          platform::finding("FFTW", cpu::fftw_version)};
}

std::span<const exec::Backend* const> gpus() {
  static const std::array all{&cuda::backend(), &opencl::backend()};
  return all;
}

}  // namespace headrace::backends
