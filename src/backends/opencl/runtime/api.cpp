#include "backends/opencl/runtime/api.hpp"

#include "core/errors.hpp"

namespace headrace::opencl {
namespace {

std::string_view cause_of(cl_int status) {
  switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE: return "the device is out of memory; lower --device-memory";
    case CL_OUT_OF_HOST_MEMORY:
    case CL_MAP_FAILURE: return "the host is out of memory; lower --host-memory";
    case CL_OUT_OF_RESOURCES:
      return "the device was lost, or is out of resources; lower --device-memory, or choose "
             "another";
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_DEVICE_NOT_FOUND:
    case CL_INVALID_COMMAND_QUEUE:
    case CL_INVALID_CONTEXT:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: return "the device was lost, or is in use";
    default: return "its driver failed; choose another device";
  }
}

}  // namespace

/// It is never destroyed, since an engine that is static may release its objects later.
Api& api() {
  static auto& loaded = *new Api;
  return loaded;
}

void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS)
    fail<ResourceError>("OpenCL cannot {} (status {}): {}", action, status,
                        in_own_words(cause_of(status)));
}

}  // namespace headrace::opencl
