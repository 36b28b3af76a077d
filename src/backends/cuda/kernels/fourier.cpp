#include "backends/cuda/kernels/algebra.hpp"
#include "backends/cuda/kernels/windowed.hpp"
#include "backends/cuda/runtime/vendor.hpp"
#include "core/errors.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::cuda {
namespace {

using Way = fn::Fourier::Kind;

/// cuFFT transforms two real lines of an odd length as one complex line, so that a NaN or a huge
/// value in one spoils the other. Here each is made a complex line of its own, in place.
bool is_widened(const fn::FourierKernel& kernel) {
  return kernel.input != kernel.result && kernel.length() % 2 == 1;
}

/// The workspace: a batch of inputs, their results, and the most that cuFFT's manual says it needs.
struct FourierSpace {
  explicit FourierSpace(const fn::FourierKernel& kernel)
      : input_bytes(round_up(kernel.batch * kernel.input_length * width(kernel.input),
                             graph::buffer_alignment)),
        result_bytes(round_up(kernel.batch * kernel.result_length * width(kernel.result),
                              graph::buffer_alignment)),
        cufft_bytes((kernel.batch + 1) * kernel.library_bytes() + 16 * KiB) {}

  std::int64_t input_bytes;
  std::int64_t result_bytes;
  std::int64_t cufft_bytes;
};

cufftType transform_type(const fn::FourierKernel& kernel) {
  const bool single = kernel.is_single();
  switch (is_widened(kernel) ? Way::forward : kernel.fourier.kind) {
    case Way::from_real: return single ? CUFFT_R2C : CUFFT_D2Z;
    case Way::to_real: return single ? CUFFT_C2R : CUFFT_Z2D;
    default: return single ? CUFFT_C2C : CUFFT_Z2Z;
  }
}

class FftPlan {
 public:
  explicit FftPlan(const Vendor& vendor) : vendor_(vendor) {
    vendor_.call("start cuFFT", &Cufft::cufftCreate, &handle_);
  }
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan() {
    vendor_.context().within([&] {
      loaded<Cufft>().cufftDestroy(handle_);
      return CUDA_SUCCESS;
    });
  }

  template <class Function, class... Args>
  void call(std::string_view action, Function function, Args... args) const {
    vendor_.call(action, function, handle_, args...);
  }

 private:
  const Vendor& vendor_;
  cufftHandle handle_ = 0;
};

class Transformer final : public Executable {
 public:
  Transformer(const fn::FourierKernel& kernel, Modules& modules)
      : kernel_(kernel), space_(kernel), mover_(kernel, is_widened(kernel), modules) {
    for (; !plan_fits(modules.vendor()); kernel_.batch /= 2) {
      if (kernel_.batch == 1)
        fail<ResourceError>(
            "cuFFT needs more memory for {} points than was planned; use --device cpu",
            kernel.length());
    }
  }

  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("cuFFT on {} lines at once", kernel_.batch);
  }

  void launch(exec::Stream& queue, const graph::Launch& launch) const override {
    auto* stream = handle_of(queue);
    auto* inputs = launch.workspace;
    auto* results = is_widened(kernel_) ? inputs : inputs + space_.input_bytes;
    plan_->call("choose a stream", &Cufft::cufftSetStream, stream);
    plan_->call("take a workspace", &Cufft::cufftSetWorkArea,
                inputs + space_.input_bytes + space_.result_bytes);
    const auto way = kernel_.fourier.kind;
    mover_.run(queue, launch, kernel_.batch, inputs, results, [&] {
      plan_->call("transform", &Cufft::cufftXtExec, inputs, results,
                  way == Way::forward || way == Way::from_real ? CUFFT_FORWARD : CUFFT_INVERSE);
    });
  }

 private:
  bool plan_fits(const Vendor& vendor) {
    long long length = kernel_.length();
    std::size_t bytes = 0;
    plan_.emplace(vendor);
    plan_->call("plan a transform", &Cufft::cufftSetAutoAllocation, 0);
    plan_->call("plan a transform", &Cufft::cufftMakePlanMany64, 1, &length, nullptr, 1, 0, nullptr,
                1, 0, transform_type(kernel_), kernel_.batch, &bytes);
    return static_cast<std::int64_t>(bytes) <= space_.cufft_bytes;
  }

  fn::FourierKernel kernel_;
  FourierSpace space_;
  gpu::LineMover mover_;
  std::optional<FftPlan> plan_;
};

}  // namespace

std::int64_t workspace_bytes(const fn::FourierKernel& kernel) {
  const FourierSpace space(kernel);
  return space.input_bytes + space.result_bytes + space.cufft_bytes;
}

std::unique_ptr<Executable> prepare(const fn::FourierKernel& kernel, Modules& modules) {
  return std::make_unique<Transformer>(kernel, modules);
}

}  // namespace headrace::cuda
