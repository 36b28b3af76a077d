// What watches a run from outside: profilers through NVTX, and the GPU's energy meter through NVML.
#include <nvtx3/nvToolsExt.h>

#include <array>

#include "backends/cuda/device.hpp"
#include "backends/cuda/runtime/driver.hpp"
#include "core/errors.hpp"

namespace headrace::cuda {
namespace {

nvtxDomainHandle_t nvtx_domain() {
  static auto* const domain = nvtxDomainCreateA("headrace");
  return domain;
}

void push_range(const char* name) {
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name;
  nvtxDomainRangePushEx(nvtx_domain(), &range);
}

void pop_range() { nvtxDomainRangePop(nvtx_domain()); }

/// It comes with the driver, but its header does not. Each function returns 0 for success.
struct Nvml {
  template <class... Args>
  void call(const char* name, Args... args) const {
    if (reinterpret_cast<int (*)(Args...)>(library.symbol(name))(args...) != 0)
      fail<ResourceError>("NVML's {} failed", name);
  }

  platform::Library library{{"libnvidia-ml.so.1"}, "NVML is not installed"};
};

}  // namespace

exec::Profiler attached_profiler() {
  return std::getenv("NVTX_INJECTION64_PATH") == nullptr ? exec::Profiler{}
                                                         : exec::Profiler{push_range, pop_range};
}

std::function<double()> energy_meter(int ordinal) {
  // NVML numbers the GPUs in its own way.
  std::array<char, 32> address{};
  driver().check(driver().cuDeviceGetPCIBusId(address.data(), address.size(), Gpu(ordinal).device),
                 "query the GPU");
  const Nvml nvml;
  void* gpu = nullptr;
  nvml.call("nvmlInit_v2");
  nvml.call("nvmlDeviceGetHandleByPciBusId_v2", address.data(), &gpu);
  const auto joules = [nvml, gpu] {
    unsigned long long millijoules = 0;
    nvml.call("nvmlDeviceGetTotalEnergyConsumption", gpu, &millijoules);
    return static_cast<double>(millijoules) / 1e3;
  };
  joules();
  return joules;
}

}  // namespace headrace::cuda
