// OpenCL's functions, from the loader that finds the vendors' drivers.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string_view>

#include "platform/library.hpp"

namespace headrace::opencl {

struct Api {
  platform::Library library{{"libOpenCL.so.1"}, "no OpenCL loader is installed"};
  HR_LOADED(clGetPlatformIDs);
  HR_LOADED(clGetPlatformInfo);
  HR_LOADED(clGetDeviceIDs);
  HR_LOADED(clGetDeviceInfo);
  HR_LOADED(clCreateContext);
  HR_LOADED(clCreateCommandQueue);
  HR_LOADED(clReleaseCommandQueue);
  HR_LOADED(clFlush);
  HR_LOADED(clFinish);
  HR_LOADED(clCreateBuffer);
  HR_LOADED(clCreateSubBuffer);
  HR_LOADED(clReleaseMemObject);
  HR_LOADED(clEnqueueMapBuffer);
  HR_LOADED(clEnqueueUnmapMemObject);
  HR_LOADED(clEnqueueReadBuffer);
  HR_LOADED(clEnqueueWriteBuffer);
  HR_LOADED(clEnqueueWriteBufferRect);
  HR_LOADED(clEnqueueCopyBuffer);
  HR_LOADED(clEnqueueCopyBufferRect);
  HR_LOADED(clEnqueueMarkerWithWaitList);
  HR_LOADED(clEnqueueNDRangeKernel);
  HR_LOADED(clWaitForEvents);
  HR_LOADED(clGetEventInfo);
  HR_LOADED(clGetEventProfilingInfo);
  HR_LOADED(clReleaseEvent);
  HR_LOADED(clCreateProgramWithSource);
  HR_LOADED(clCreateProgramWithBinary);
  HR_LOADED(clBuildProgram);
  HR_LOADED(clGetProgramInfo);
  HR_LOADED(clGetProgramBuildInfo);
  HR_LOADED(clReleaseProgram);
  HR_LOADED(clCreateKernel);
  HR_LOADED(clGetKernelWorkGroupInfo);
  HR_LOADED(clSetKernelArg);
  HR_LOADED(clReleaseKernel);
};

/// Throws ResourceError if there is no loader. Only tests change it, to have calls fail.
Api& api();

/// Throws ResourceError, with `action` as what could not be done, unless `status` is success.
void check(cl_int status, std::string_view action);

struct Release {
  void operator()(cl_command_queue queue) const { api().clReleaseCommandQueue(queue); }
  void operator()(cl_mem buffer) const { api().clReleaseMemObject(buffer); }
  void operator()(cl_event event) const { api().clReleaseEvent(event); }
  void operator()(cl_program program) const { api().clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { api().clReleaseKernel(kernel); }
};
/// What is queued keeps what it uses, so an object may be released before that is done.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Calls a function that returns an object, and leaves its status at its last argument.
template <class Function, class... Args>
auto created(std::string_view action, Function function, Args... args) {
  cl_int status = CL_SUCCESS;
  const auto handle = function(args..., &status);
  check(status, action);
  return Owned<std::remove_const_t<decltype(handle)>>(handle);
}

/// From one of the functions that give information.
template <class T, class Function, class... Args>
T queried(Function function, Args... args) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::size_t bytes = 0;
    check(function(args..., 0, nullptr, &bytes), "answer a query");
    std::string text(bytes + 1, '\0');
    check(function(args..., bytes, text.data(), nullptr), "answer a query");
    return text.substr(0, text.find('\0'));
  } else {
    T value{};
    check(function(args..., sizeof value, &value, nullptr), "answer a query");
    return value;
  }
}

}  // namespace headrace::opencl
