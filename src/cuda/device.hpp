// The CUDA back end. Its libraries are loaded on first use, and no other header of it is for use
// outside. In a build without the toolkit, absent.cpp stands in.
#pragma once

#include <filesystem>
#include <headrace/inspect.hpp>

#include "exec/device.hpp"
#include "exec/trace.hpp"

namespace headrace::cuda {

struct Settings {
  int ordinal = 0;
  int block_threads = 0;        ///< 0 asks the occupancy API.
  std::filesystem::path cache;  ///< Of compiled kernels; empty for none.
};

// These touch no GPU.
/// Throws ResourceError if none is installed.
void require_driver();
/// What a device's `workspace_bytes` and `decoder_bytes` would say.
std::int64_t kernel_bytes(const plan::Kernel& kernel);
std::optional<std::int64_t> decoder_bytes(const plan::Decoding& decoding);
/// NVTX, if this process runs under a tool such as Nsight.
exec::Profiler attached_profiler();

/// Of those that CUDA_VISIBLE_DEVICES leaves. It starts the driver, and is 0 if that fails.
int gpu_count();
/// Throws ResourceError that says what is missing. The device can compile at once; all else waits
/// for its context.
std::unique_ptr<exec::Device> make_device(const Settings& settings);

/// A packed array in a GPU's memory that someone else owns. It is not empty.
class Lent : public Source, public Sink {};
/// Throws ProgramError if the memory is not a GPU's.
std::shared_ptr<Lent> lent(std::span<const std::byte> memory, DType dtype, Shape shape,
                           std::shared_ptr<const void> owner);
std::shared_ptr<void> allocate(int ordinal, std::int64_t bytes);

/// Gives the joules that the GPU has used so far. Throws ResourceError if it does not count them.
std::function<double()> energy_meter(int ordinal);

/// The driver, the compiler and each GPU.
std::vector<Finding> inspect();

}  // namespace headrace::cuda
