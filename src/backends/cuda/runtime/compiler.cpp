#include "backends/cuda/runtime/compiler.hpp"

#include <cuda.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "codegen/scalars.hpp"
#include "core/errors.hpp"
#include "ops/user_source.hpp"
#include "platform/disk_cache.hpp"
#include "platform/library.hpp"

namespace headrace::cuda {
namespace {

struct Nvrtc {
  platform::Library library{toolkit_paths(fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000)),
                            "NVRTC, the CUDA toolkit's run-time compiler, is not installed"};
  HR_LOADED(nvrtcVersion);
  HR_LOADED(nvrtcGetErrorString);
  HR_LOADED(nvrtcGetNumSupportedArchs);
  HR_LOADED(nvrtcGetSupportedArchs);
  HR_LOADED(nvrtcCreateProgram);
  HR_LOADED(nvrtcDestroyProgram);
  HR_LOADED(nvrtcCompileProgram);
  HR_LOADED(nvrtcGetProgramLogSize);
  HR_LOADED(nvrtcGetProgramLog);
  HR_LOADED(nvrtcGetCUBINSize);
  HR_LOADED(nvrtcGetCUBIN);

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS)
      fail<ResourceError>("NVRTC failed: {}", nvrtcGetErrorString(result));
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc loaded;
  return loaded;
}

std::string run_compiler(const std::string& source, std::span<const char* const> options) {
  const auto& api = nvrtc();
  nvrtcProgram program = nullptr;
  api.check(api.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(
      &program, api.nvrtcDestroyProgram);
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    api.check(get_size(program, &size));
    std::string bytes(size, '\0');
    api.check(get(program, bytes.data()));
    return bytes;
  };
  if (api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) !=
      NVRTC_SUCCESS) {
    const auto log =
        printable_lines(fetch(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog).c_str());
    // Only a user's own text has such a directive.
    if (source.find("\n#line ") != std::string::npos)
      fail<ProgramError>("a function does not compile for the GPU:\n{}", codegen::as_written(log));
    fail<ResourceError>("NVRTC cannot compile a kernel; --device cpu needs no compiler:\n{}", log);
  }
  return fetch(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
}

}  // namespace

std::vector<std::string> toolkit_paths(const std::string& name) {
  return {name, fmt::format("{}/{}", HEADRACE_CUDA_LIBRARIES, name),
          "/usr/local/cuda/lib64/" + name};
}

std::string compiler_version() {
  int major = 0;
  int minor = 0;
  nvrtc().check(nvrtc().nvrtcVersion(&major, &minor));
  return fmt::format("{}.{}", major, minor);
}

void require_architecture(int architecture) {
  const auto& api = nvrtc();
  int count = 0;
  api.check(api.nvrtcGetNumSupportedArchs(&count));
  std::vector<int> supported(count);
  api.check(api.nvrtcGetSupportedArchs(supported.data()));
  if (std::ranges::find(supported, architecture) == supported.end()) {
    fail<ResourceError>("NVRTC {} cannot compile for this GPU (sm_{}); build with {} CUDA toolkit",
                        compiler_version(), architecture,
                        architecture < supported.front() ? "an older" : "a newer");
  }
}

std::string compile(const std::string& source, int architecture,
                    const std::filesystem::path& cache) {
  const auto target = fmt::format("--gpu-architecture=sm_{}", architecture);
  // Without contraction, a * b + c rounds twice, as it does in NumPy and on the CPU. The limit
  // of the stack is the whole process's, and several threads compile.
  const std::array options{target.c_str(), "--std=c++17", "--fmad=false",
                           "--device-as-default-execution-space", "--modify-stack-limit=false"};
  const auto text =
      fmt::format("// NVRTC {} {}\n{}", compiler_version(), fmt::join(options, " "), source);
  return platform::cached(cache, text, [&] { return run_compiler(text, options); });
}

}  // namespace headrace::cuda
