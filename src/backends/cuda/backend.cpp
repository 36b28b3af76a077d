#include "backends/cuda/backend.hpp"

#include "backends/cuda/codecs/nvcomp.hpp"
#include "backends/cuda/device.hpp"
#include "backends/cuda/runtime/compiler.hpp"
#include "backends/cuda/runtime/vendor.hpp"
#include "core/errors.hpp"

namespace headrace::cuda {
namespace {

template <class Table>
std::string path_of() {
  return printable(loaded<Table>().library.path());
}

class CudaBackend final : public exec::Backend {
 public:
  std::string name() const override { return "cuda"; }
  void require_gpu() const override { driver_library(); }
  plan::DeviceModel model(const exec::DeviceSettings& settings) const override {
    return model_of(settings.ordinal);
  }
  bool has_code(const TileKernel& kernel) const override { return kernel.cuda != nullptr; }
  bool has_code(const ElementKernel& kernel) const override { return kernel.cuda != nullptr; }
  exec::Profiler attached_profiler() const override { return cuda::attached_profiler(); }
  std::unique_ptr<exec::Device> open(const Settings& settings) const override {
    return make_device(settings);
  }

  /// Of those that CUDA_VISIBLE_DEVICES leaves.
  int device_count() const override {
    int count = 0;
    try {
      driver().cuDeviceGetCount(&count);
    } catch (const ResourceError&) {
      return 0;
    }
    return count;
  }

  std::vector<Finding> inspect() const override {
    int count = 0;
    std::vector findings{platform::finding("NVRTC", compiler_version),
                         platform::finding("nvCOMP", nvcomp_version),
                         platform::finding("cuBLAS", path_of<Cublas>),
                         platform::finding("cuSOLVER", path_of<Cusolver>),
                         platform::finding("cuFFT", path_of<Cufft>),
                         platform::finding("CUDA driver", [&] {
                           int version = 0;
                           driver().cuDriverGetVersion(&version);
                           driver().cuDeviceGetCount(&count);
                           return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
                         })};
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      findings.push_back(platform::finding(fmt::format("cuda:{}", ordinal), [&] {
        const Gpu gpu(ordinal);
        require_architecture(gpu.architecture);
        return fmt::format("{}, sm_{}, {} multiprocessors, {}", gpu.name, gpu.architecture,
                           gpu.multiprocessors, format_bytes(gpu.memory_bytes));
      }));
    }
    return findings;
  }

  std::shared_ptr<Lent> lent(std::span<const std::byte> memory, DType dtype, const Shape& shape,
                             const std::shared_ptr<const void>& owner) const override {
    return cuda::lent(memory, dtype, shape, owner);
  }
  std::shared_ptr<void> allocate(int ordinal, std::int64_t bytes) const override {
    return cuda::allocate(ordinal, bytes);
  }
  std::function<double()> energy_meter(int ordinal) const override {
    return cuda::energy_meter(ordinal);
  }
};

}  // namespace

const exec::Backend& backend() {
  static const CudaBackend only;
  return only;
}

}  // namespace headrace::cuda
