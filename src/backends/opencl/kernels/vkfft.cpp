#include "backends/opencl/kernels/vkfft.hpp"

#include <algorithm>
#include <cinttypes>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "backends/opencl/kernels/libraries.hpp"
#include "core/errors.hpp"

#if __has_include(<vkFFT.h>)

namespace headrace::opencl {
namespace {

/// While it exists, this thread's calls from VkFFT are for this context. VkFFT would set the
/// process's locale to write numbers, so the thread's is set instead.
struct Planning {
  explicit Planning(const Context& given) : context(given) { current = this; }
  Planning(const Planning&) = delete;
  Planning& operator=(const Planning&) = delete;
  ~Planning() {
    current = nullptr;
    ::freelocale(::uselocale(before));
  }

  static inline thread_local Planning* current = nullptr;
  const Context& context;
  locale_t before = ::uselocale(::newlocale(LC_ALL_MASK, "C", nullptr));
  std::exception_ptr failure{};
};

/// So its programs are cached as ours are, and a compiler's message is not printed but thrown.
cl_program built_program(const char* text, cl_int* status) {
  try {
    *status = CL_SUCCESS;
    return Planning::current->context.build(text, "").release();
  } catch (const ResourceError&) {
    Planning::current->failure = std::current_exception();
    *status = CL_BUILD_PROGRAM_FAILURE;
    return nullptr;
  }
}

/// A CPU reports limits far above any GPU's, for which VkFFT would write huge kernels.
cl_int device_info(cl_device_id id, cl_device_info what, std::size_t bytes, void* value) {
  const auto status = api().clGetDeviceInfo(id, what, bytes, value, nullptr);
  const auto& device = Planning::current->context.properties;
  if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE || what == CL_DEVICE_MAX_WORK_ITEM_SIZES) {
    for (auto& threads : std::span(static_cast<std::size_t*>(value), bytes / sizeof(std::size_t)))
      threads =
          std::min<std::size_t>({threads, 1024, static_cast<std::size_t>(device.group_threads)});
  }
  if (what == CL_DEVICE_LOCAL_MEM_SIZE)
    *static_cast<cl_ulong*>(value) = std::min(device.local_bytes, 64 * KiB);
  return status;
}

}  // namespace
}  // namespace headrace::opencl

// It calls OpenCL by name, which is loaded only when it is needed.
#define clCreateBuffer headrace::opencl::api().clCreateBuffer
#define clCreateCommandQueue headrace::opencl::api().clCreateCommandQueue
#define clCreateKernel headrace::opencl::api().clCreateKernel
#define clCreateProgramWithBinary headrace::opencl::api().clCreateProgramWithBinary
#define clEnqueueNDRangeKernel headrace::opencl::api().clEnqueueNDRangeKernel
#define clEnqueueWriteBuffer headrace::opencl::api().clEnqueueWriteBuffer
#define clFinish headrace::opencl::api().clFinish
#define clGetProgramBuildInfo headrace::opencl::api().clGetProgramBuildInfo
#define clGetProgramInfo headrace::opencl::api().clGetProgramInfo
#define clReleaseCommandQueue headrace::opencl::api().clReleaseCommandQueue
#define clReleaseKernel headrace::opencl::api().clReleaseKernel
#define clReleaseMemObject headrace::opencl::api().clReleaseMemObject
#define clReleaseProgram headrace::opencl::api().clReleaseProgram
#define clSetKernelArg headrace::opencl::api().clSetKernelArg
#define clGetDeviceInfo(id, what, bytes, value, written) \
  headrace::opencl::device_info(id, what, bytes, value)
#define clCreateProgramWithSource(context, count, texts, lengths, status) \
  headrace::opencl::built_program(*(texts), status)
#define clBuildProgram(...) CL_SUCCESS
#define setlocale(category, name) nullptr
#define VKFFT_BACKEND 3
#include <vkFFT.h>

namespace headrace::opencl {

/// VkFFT keeps the addresses of the other members.
struct FftPlan::Application {
  cl_device_id device;
  cl_context context;
  std::uint64_t lines_bytes;
  std::uint64_t spare_bytes;
  int direction;
  cl_mem lines = nullptr;
  cl_mem spare = nullptr;
  VkFFTApplication plan{};
};

std::string vkfft_version() {
  const int version = VkFFTGetVersion();
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

FftPlan::FftPlan(const Context& context, const Lines& lines, std::int64_t spare_bytes) {
  const std::int64_t item_bytes = lines.is_single ? 8 : 16;
  auto own = std::make_unique<Application>(
      Application{context.properties.id, context.handle(),
                  static_cast<std::uint64_t>(lines.length * lines.count * item_bytes),
                  static_cast<std::uint64_t>(spare_bytes), lines.is_forward ? -1 : 1});
  VkFFTConfiguration options{};
  options.FFTdim = 1;
  options.size[0] = lines.length;
  options.numberBatches = lines.count;
  options.doublePrecision = lines.is_single ? 0 : 1;
  options.useLUT = 1;  // Otherwise it takes the hardware's rough sines.
  (lines.is_forward ? options.makeForwardPlanOnly : options.makeInversePlanOnly) = 1;
  options.device = &own->device;
  options.context = &own->context;
  options.buffer = &own->lines;
  options.bufferSize = &own->lines_bytes;
  options.userTempBuffer = 1;
  options.tempBuffer = &own->spare;
  options.tempBufferSize = &own->spare_bytes;

  const Planning planning(context);
  const int status = initializeVkFFT(&own->plan, options);
  if (planning.failure) std::rethrow_exception(planning.failure);
  if (status != VKFFT_SUCCESS) {
    fail<ResourceError>("VkFFT cannot plan a transform of {} points: status {}; use --device cpu",
                        lines.length, status);
  }
  const auto* planned = lines.is_forward ? own->plan.localFFTPlan : own->plan.localFFTPlan_inverse;
  if (planned->numAxisUploads[0] > 1 &&
      planned->actualFFTSizePerAxis[0][0] * lines.count * item_bytes > own->spare_bytes) {
    deleteVkFFT(&own->plan);
    fail<ResourceError>("VkFFT needs more memory for {} points than was planned; use --device cpu",
                        lines.length);
  }
  application_ = std::move(own);
}

FftPlan::~FftPlan() { deleteVkFFT(&application_->plan); }

void FftPlan::run(cl_command_queue queue, cl_mem lines, cl_mem spare) const {
  application_->lines = lines;
  application_->spare = spare;
  VkFFTLaunchParams where{};
  where.commandQueue = &queue;
  if (const int status = VkFFTAppend(&application_->plan, application_->direction, &where))
    fail<ResourceError>("VkFFT cannot launch a transform: status {}; use --device cpu", status);
}

}  // namespace headrace::opencl

#else

namespace headrace::opencl {

struct FftPlan::Application {};

std::string vkfft_version() {
  throw ResourceError("this build has no VkFFT, so the CPU does the transforms");
}

FftPlan::FftPlan(const Context& /*context*/, const Lines& /*lines*/, std::int64_t /*spare_bytes*/) {
  vkfft_version();
}
FftPlan::~FftPlan() = default;
void FftPlan::run(cl_command_queue /*queue*/, cl_mem /*lines*/, cl_mem /*spare*/) const {}

}  // namespace headrace::opencl

#endif
