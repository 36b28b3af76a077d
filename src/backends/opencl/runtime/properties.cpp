#include "backends/opencl/runtime/properties.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace headrace::opencl {
namespace {

template <class T>
T ask(cl_device_id device, cl_device_info what) {
  return queried<T>(api().clGetDeviceInfo, device, what);
}

std::string obstacle_of(cl_device_id id) {
  // These start "OpenCL C 1.2" and the like.
  if (const auto version = ask<std::string>(id, CL_DEVICE_OPENCL_C_VERSION);
      version < "OpenCL C 1.2")
    return fmt::format("has only {}, and 1.2 is needed", printable(version));
  if (ask<std::string>(id, CL_DEVICE_PROFILE) != "FULL_PROFILE") return "lacks the full profile";
  if (ask<cl_bool>(id, CL_DEVICE_AVAILABLE) == 0) return "is not available";
  if (ask<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == 0) return "has no compiler";
  if (ask<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE) == 0) return "is big-endian";
  return {};
}

void read_limits(Properties& device) {
  auto* const id = device.id;
  const auto type = ask<cl_device_type>(id, CL_DEVICE_TYPE);
  device.is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0;
  device.is_serial = (type & CL_DEVICE_TYPE_CPU) != 0 && (type & CL_DEVICE_TYPE_GPU) == 0;
  device.shares_host_memory = ask<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  device.has_doubles = ask<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  constexpr cl_device_fp_config exact = CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  device.has_exact_floats =
      (ask<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) & exact) == exact;
  device.units = ask<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS);
  std::vector<std::size_t> sides(ask<cl_uint>(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check(api().clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides.size() * sizeof sides[0],
                              sides.data(), nullptr),
        "answer a query");
  device.group_threads = std::min(sides.at(0), ask<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  device.local_bytes = ask<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE);
  device.constant_bytes = ask<cl_ulong>(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  device.parameter_bytes = ask<std::size_t>(id, CL_DEVICE_MAX_PARAMETER_SIZE);
  device.memory_bytes = ask<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE);
  device.allocation_bytes = ask<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  device.alignment = std::max(1U, ask<cl_uint>(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
}

/// One driver that is broken does not hide the others.
Properties properties_of(cl_platform_id platform, cl_device_id id) {
  Properties device{platform, id};
  try {
    device.name = printable(ask<std::string>(id, CL_DEVICE_NAME));
    device.platform =
        printable(queried<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME));
    device.driver = printable(ask<std::string>(id, CL_DRIVER_VERSION));
    device.obstacle = obstacle_of(id);
    if (device.obstacle.empty()) read_limits(device);
  } catch (const ResourceError& error) {
    device.obstacle = fmt::format("does not work: {}", error.what());
  }
  return device;
}

/// Nothing if the function fails, which is how it says that there are none.
template <class Handle, class Function, class... Args>
std::vector<Handle> listed(Function function, Args... args) {
  cl_uint count = 0;
  if (function(args..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> all(count);
  return function(args..., count, all.data(), nullptr) == CL_SUCCESS ? all : std::vector<Handle>();
}

}  // namespace

const std::vector<Properties>& devices() {
  static const auto all = [] {
    std::vector<Properties> found;
    for (auto* platform : listed<cl_platform_id>(api().clGetPlatformIDs)) {
      for (auto* id : listed<cl_device_id>(api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL))
        found.push_back(properties_of(platform, id));
    }
    std::ranges::stable_sort(found, {}, &Properties::preference);
    for (int ordinal = 0; auto& device : found) device.ordinal = ordinal++;
    return found;
  }();
  if (all.empty()) throw ResourceError("no OpenCL driver is installed that has a device");
  return all;
}

const Properties& usable_device(int ordinal) {
  const auto& all = devices();
  if (ordinal >= std::ssize(all))
    fail<ResourceError>("there is no opencl:{}: OpenCL shows {} device(s)", ordinal, all.size());
  const auto& device = all[ordinal];
  if (!device.obstacle.empty()) fail<ResourceError>("{} {}", device.name, device.obstacle);
  return device;
}

}  // namespace headrace::opencl
