// The CUDA driver API, and a device's primary context.
#pragma once

#include <cuda.h>

#include <future>
#include <string>

#include "platform/library.hpp"

namespace headrace::cuda {

/// Loads the library, and starts nothing.
platform::Library driver_library();

struct Driver {
  platform::Library library = driver_library();
  HR_LOADED(cuInit);
  HR_LOADED(cuGetErrorString);
  HR_LOADED(cuDriverGetVersion);
  HR_LOADED(cuDeviceGetCount);
  HR_LOADED(cuDeviceGet);
  HR_LOADED(cuDeviceGetName);
  HR_LOADED(cuDeviceGetAttribute);
  HR_LOADED(cuDeviceGetPCIBusId);
  HR_LOADED(cuDeviceTotalMem);
  HR_LOADED(cuDevicePrimaryCtxRetain);
  HR_LOADED(cuDevicePrimaryCtxRelease);
  HR_LOADED(cuCtxPushCurrent);
  HR_LOADED(cuCtxPopCurrent);
  HR_LOADED(cuCtxSynchronize);
  HR_LOADED(cuPointerGetAttribute);
  HR_LOADED(cuMemcpyHtoD);
  HR_LOADED(cuMemcpyDtoH);
  HR_LOADED(cuMemGetInfo);
  HR_LOADED(cuMemAlloc);
  HR_LOADED(cuMemFree);
  HR_LOADED(cuMemHostAlloc);
  HR_LOADED(cuMemFreeHost);
  HR_LOADED(cuMemHostRegister);
  HR_LOADED(cuMemHostUnregister);
  HR_LOADED(cuMemcpyHtoDAsync);
  HR_LOADED(cuMemcpyDtoHAsync);
  HR_LOADED(cuMemcpyDtoDAsync);
  HR_LOADED(cuMemcpy2DAsync);
  HR_LOADED(cuMemsetD8Async);
  HR_LOADED(cuStreamCreateWithPriority);
  HR_LOADED(cuStreamDestroy);
  HR_LOADED(cuStreamSynchronize);
  HR_LOADED(cuEventCreate);
  HR_LOADED(cuEventDestroy);
  HR_LOADED(cuEventRecord);
  HR_LOADED(cuEventSynchronize);
  HR_LOADED(cuEventElapsedTime);
  HR_LOADED(cuModuleLoadData);
  HR_LOADED(cuModuleUnload);
  HR_LOADED(cuModuleGetFunction);
  HR_LOADED(cuOccupancyMaxPotentialBlockSize);
  HR_LOADED(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  HR_LOADED(cuLaunchKernel);

  /// Throws ResourceError, with `action` as what could not be done, unless `result` is success.
  void check(CUresult result, std::string_view action) const;
};

/// Loads and initialises the driver once. Throws ResourceError if that fails or finds no GPU.
const Driver& driver();

/// What is known of a GPU without a context.
struct Gpu {
  /// Throws ResourceError if there is no such GPU.
  explicit Gpu(int ordinal);

  CUdevice device = 0;
  std::string name;
  int architecture = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< The most for a block.
  std::size_t most_pitch_bytes = 0;
  std::size_t memory_bytes = 0;
};

/// The primary context, which the CUDA runtime and so the caller's own code share. It is created in
/// the background, and its first use waits for that.
class Context {
 public:
  explicit Context(int ordinal);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Gpu& gpu() const { return gpu_; }

  /// Does something in this context, and restores the thread's own afterwards.
  template <class Action>
  CUresult within(Action action) const noexcept {
    const auto& [created, context] = creation_.get();
    if (created != CUDA_SUCCESS) return created;
    if (const auto pushed = api_.cuCtxPushCurrent(context); pushed != CUDA_SUCCESS) return pushed;
    const CUresult result = action();
    api_.cuCtxPopCurrent(nullptr);
    return result;
  }

  template <class Function, class... Args>
  CUresult attempt(Function Driver::*function, Args... args) const noexcept {
    return within([&] { return (api_.*function)(args...); });
  }

  template <class Function, class... Args>
  void call(std::string_view action, Function Driver::*function, Args... args) const {
    api_.check(creation_.get().first, "create a context");
    api_.check(attempt(function, args...), action);
  }

 private:
  const Driver& api_ = driver();
  Gpu gpu_;
  std::shared_future<std::pair<CUresult, CUcontext>> creation_;
};

}  // namespace headrace::cuda
