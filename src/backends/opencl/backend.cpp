#include "backends/opencl/backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "backends/opencl/device.hpp"
#include "backends/opencl/kernels/libraries.hpp"
#include "core/errors.hpp"

namespace headrace::opencl {
namespace {

/// How many times as long as the data centre's card of `plan::Rates` one is taken to compute. Most
/// that have no CUDA are made for a desk, or are a part of its processor.
constexpr double card_slowness = 4;
constexpr double integrated_slowness = 60;

std::string described(const Properties& device) {
  return fmt::format("{} ({}, {} of {}), {} units, {}{}{}{}", device.name,
                     device.is_gpu ? "a GPU" : "no GPU", device.driver, device.platform,
                     device.units, format_bytes(device.memory_bytes),
                     device.shares_host_memory ? " of the host's memory" : "",
                     device.has_doubles ? "" : ", no double precision",
                     device.has_exact_floats ? "" : ", inexact single precision");
}

/// Whether Linux shows any of the files through which a process reaches a GPU.
bool has_gpu_driver() {
  constexpr std::array files{"/dev/dri",   "/dev/kfd",   "/dev/nvidiactl", "/dev/dxg",
                             "/dev/nvgpu", "/dev/mali0", "/dev/kgsl-3d0"};
  return std::ranges::any_of(files, [](const char* file) { return ::access(file, F_OK) == 0; });
}

class OpenclBackend final : public exec::Backend {
 public:
  std::string name() const override { return "opencl"; }

  void require_gpu() const override {
    // Asking loads every driver, and one for CPUs brings a compiler of 100 MiB.
    if (!has_gpu_driver() || !usable_device(0).is_gpu) throw ResourceError("OpenCL has no GPU");
  }
  plan::DeviceModel model(const exec::DeviceSettings& settings) const override {
    return model_of(usable_device(settings.ordinal), settings.cache);
  }
  plan::Rates usual_rates(int ordinal) const override {
    plan::Rates rates;
    rates.gpu_arithmetic *=
        usable_device(ordinal).shares_host_memory ? integrated_slowness : card_slowness;
    return rates;
  }
  std::unique_ptr<exec::Device> open(const exec::DeviceSettings& settings) const override {
    return make_device(usable_device(settings.ordinal), settings);
  }

  /// Of those that are like the first, so that no rank takes a CPU beside the others' GPUs.
  int device_count() const override {
    try {
      const auto& all = devices();
      return static_cast<int>(std::ranges::count_if(
          all, [&](const Properties& each) { return each.preference() == all[0].preference(); }));
    } catch (const ResourceError&) {
      return 0;
    }
  }

  std::vector<Finding> inspect() const override {
    int count = 0;
    std::vector findings{platform::finding("CLBlast", clblast_path),
                         platform::finding("VkFFT", vkfft_version),
                         platform::finding("OpenCL", [&] {
                           count = static_cast<int>(devices().size());
                           return printable(api().library.path());
                         })};
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      findings.push_back(platform::finding(fmt::format("opencl:{}", ordinal),
                                           [&] { return described(usable_device(ordinal)); }));
    }
    return findings;
  }
};

}  // namespace

const exec::Backend& backend() {
  static const OpenclBackend only;
  return only;
}

}  // namespace headrace::opencl
