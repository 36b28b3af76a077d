#include "backends/opencl/runtime/context.hpp"

#include <array>
#include <map>
#include <mutex>

#include "core/errors.hpp"
#include "platform/disk_cache.hpp"

namespace headrace::opencl {
namespace {

cl_context context_of(const Properties& device) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<cl_device_id, cl_context>();
  const std::scoped_lock lock(mutex);
  auto& context = contexts[device.id];
  if (context != nullptr) return context;
  const std::array<cl_context_properties, 3> options{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform_id), 0};
  cl_int status = CL_SUCCESS;
  auto* made = api().clCreateContext(options.data(), 1, &device.id, nullptr, nullptr, &status);
  check(status, "create a context");
  return context = made;
}

std::string binary_of(cl_program program) {
  std::string binary(queried<std::size_t>(api().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES),
                     '\0');
  auto* start = binary.data();
  check(api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr),
        "save a kernel");
  return binary;
}

}  // namespace

Context::Context(Properties device, std::filesystem::path cache)
    : properties(std::move(device)), cache_(std::move(cache)), handle_(context_of(properties)) {}

Owned<cl_command_queue> Context::make_queue(cl_command_queue_properties options) const {
  return created("create a queue", api().clCreateCommandQueue, handle_, properties.id, options);
}

Owned<cl_program> Context::build(const std::string& text, const std::string& options) const {
  Owned<cl_program> program;
  if (!cache_.empty()) {
    const auto key = fmt::format("// {}, {}, {}, {}\n{}", properties.name, properties.platform,
                                 properties.driver, options, text);
    const auto binary = platform::cached(cache_, key, [&] {
      program = compiled(text, options);
      return binary_of(program.get());
    });
    if (!program) program = loaded(binary, options);
  }
  return program ? std::move(program) : compiled(text, options);
}

Owned<cl_program> Context::compiled(const std::string& text, const std::string& options) const {
  const char* start = text.c_str();
  auto program =
      created("compile a kernel", api().clCreateProgramWithSource, handle_, 1, &start, nullptr);
  const auto status =
      api().clBuildProgram(program.get(), 1, &properties.id, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail<CompilerRefusal>(
        "OpenCL's compiler for {} fails on a kernel; --device cpu needs no compiler:\n{}",
        properties.name,
        printable_lines(queried<std::string>(api().clGetProgramBuildInfo, program.get(),
                                             properties.id, CL_PROGRAM_BUILD_LOG)));
  }
  check(status, "compile a kernel");
  return program;
}

Owned<cl_program> Context::loaded(const std::string& binary, const std::string& options) const {
  const auto size = binary.size();
  const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
  Owned<cl_program> program(
      api().clCreateProgramWithBinary(handle_, 1, &properties.id, &size, &start, nullptr, nullptr));
  if (!program || api().clBuildProgram(program.get(), 1, &properties.id, options.c_str(), nullptr,
                                       nullptr) != CL_SUCCESS)
    return nullptr;
  return program;
}

}  // namespace headrace::opencl
