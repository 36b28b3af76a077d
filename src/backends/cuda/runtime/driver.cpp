#include "backends/cuda/runtime/driver.hpp"

#include <array>

#include "core/errors.hpp"

namespace headrace::cuda {

platform::Library driver_library() { return {{"libcuda.so.1"}, "no NVIDIA driver is installed"}; }

void Driver::check(CUresult result, std::string_view action) const {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  cuGetErrorString(result, &text);
  fail<ResourceError>("CUDA cannot {}: {}{}", action, text != nullptr ? text : "unknown error",
                      result == CUDA_ERROR_OUT_OF_MEMORY
                          ? in_own_words("; lower --device-memory or --host-memory")
                          : "");
}

const Driver& driver() {
  static const Driver loaded = [] {
    Driver api;
    api.check(api.cuInit(0), "start");
    int version = 0;
    api.cuDriverGetVersion(&version);
    if (version / 1000 < CUDA_VERSION / 1000) {
      fail<ResourceError>(
          "the NVIDIA driver supports CUDA {}, but this build needs {}; update the driver, "
          "or build with the older toolkit",
          version / 1000, CUDA_VERSION / 1000);
    }
    return api;
  }();
  return loaded;
}

Gpu::Gpu(int ordinal) {
  const auto& api = driver();
  int count = 0;
  api.check(api.cuDeviceGetCount(&count), "count the GPUs");
  if (ordinal < 0 || ordinal >= count)
    fail<ResourceError>("there is no cuda:{}: this machine shows {} GPU(s)", ordinal, count);
  api.check(api.cuDeviceGet(&device, ordinal), "find the GPU");
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    api.check(api.cuDeviceGetAttribute(&value, which, device), "query the GPU");
    return value;
  };
  architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                 attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  most_pitch_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
  std::array<char, 256> text{};
  api.check(api.cuDeviceGetName(text.data(), text.size() - 1, device), "query the GPU");
  name = text.data();
  api.check(api.cuDeviceTotalMem(&memory_bytes, device), "query the GPU");
}

Context::Context(int ordinal) : gpu_(ordinal) {
  creation_ = std::async(std::launch::async, [this] {
    CUcontext context = nullptr;
    const auto result = api_.cuDevicePrimaryCtxRetain(&context, gpu_.device);
    return std::pair(result, context);
  });
}

Context::~Context() {
  if (creation_.get().first == CUDA_SUCCESS) api_.cuDevicePrimaryCtxRelease(gpu_.device);
}

}  // namespace headrace::cuda
