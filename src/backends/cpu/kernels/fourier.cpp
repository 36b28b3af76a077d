#include "backends/cpu/kernels/fourier.hpp"

#include <climits>
#include <mutex>

#include "backends/cpu/fftw.hpp"
#include "core/errors.hpp"
#include "core/geometry/copy.hpp"

namespace headrace::cpu {
namespace {

using Way = fn::Fourier::Kind;

constexpr std::int64_t line_alignment = 64;

const char* fftw_name(Way way) {
  return way == Way::from_real ? "dft_r2c" : way == Way::to_real ? "dft_c2r" : "dft";
}

class Transformer final : public Executable {
 public:
  explicit Transformer(const fn::FourierKernel& kernel)
      : kernel_(kernel),
        fftw_(Fftw::of(kernel.is_single())),
        execute_(fftw_.find<Execute>(fmt::format("execute_{}", fftw_name(kernel.fourier.kind)))) {}

  std::int64_t workspace_bytes() const override {
    return kernel_.batch * (input_bytes_ + result_bytes_) + kernel_.library_bytes();
  }
  std::string describe(const Shape& /*tile*/) const override { return "FFTW on each line"; }

  void run(const graph::Launch& launch) const override {
    auto* inputs = launch.workspace;
    auto* results = inputs + kernel_.batch * input_bytes_;
    std::call_once(planned_, [&] { make_plan(inputs, results); });
    // Lines are neighbours along the last other axis that has several.
    const auto along = kernel_.fourier.axis;
    const auto lines = restrict_to(launch.extent, ~kernel_.whole_axes);
    auto across = lines.size() - 1;
    while (across > 0 && lines[across] == 1) --across;
    const auto& from = launch.arguments[0];
    const auto& to = launch.arguments[1];
    const auto in_item = width(kernel_.input);
    const auto out_item = width(kernel_.result);
    graph::for_each_index(lines, AxisSet().set(across), [&](const Shape& index) {
      for (std::int64_t first = 0; first < lines[across]; first += kernel_.batch) {
        const auto count = std::min(kernel_.batch, lines[across] - first);
        auto* line = from.at(index, in_item, first * from.strides[across]);
        const auto apart = from.strides[across] * in_item;
        // A plan needs the alignment that it was made with. One to real numbers spoils its input.
        const bool in_place = from.strides[along] == 1 && kernel_.fourier.kind != Way::to_real &&
                              (reinterpret_cast<std::intptr_t>(line) | apart) % line_alignment == 0;
        if (!in_place) {
          copy_strided(line, inputs,
                       std::array{Stride{count, from.strides[across], input_bytes_ / in_item},
                                  Stride{kernel_.input_length, from.strides[along], 1}},
                       in_item);
        }
        for (std::int64_t i = 0; i < count; ++i)
          execute_(plan_.get(), in_place ? line + i * apart : inputs + i * input_bytes_,
                   results + i * result_bytes_);
        copy_strided(results, to.at(index, out_item, first * to.strides[across]),
                     std::array{Stride{count, result_bytes_ / out_item, to.strides[across]},
                                Stride{kernel_.result_length, 1, to.strides[along]}},
                     out_item);
      }
    });
  }

 private:
  using Execute = void(void* plan, void* from, void* to);

  void make_plan(void* from, void* to) const {
    const auto way = kernel_.fourier.kind;
    const auto name = fmt::format("plan_{}_1d", fftw_name(way));
    const auto n = static_cast<int>(kernel_.length());
    const std::scoped_lock lock(fftw_.planning);
    if (kernel_.length() <= INT_MAX) {
      plan_ = fftw_.owned(
          way >= Way::from_real
              ? fftw_.find<void*(int, void*, void*, unsigned)>(name)(n, from, to, fftw_estimate)
              : fftw_.find<void*(int, void*, void*, int, unsigned)>(name)(
                    n, from, to, way == Way::forward ? -1 : 1, fftw_estimate));
    }
    if (plan_ == nullptr) fail<ResourceError>("FFTW cannot transform {} points", kernel_.length());
  }

  /// Lines that lie a power of two apart would evict each other from the cache.
  static std::int64_t line_bytes(std::int64_t length, DType dtype) {
    return (ceil_div(length * width(dtype), line_alignment) | 1) * line_alignment;
  }

  fn::FourierKernel kernel_;
  std::int64_t input_bytes_ = line_bytes(kernel_.input_length, kernel_.input);
  std::int64_t result_bytes_ = line_bytes(kernel_.result_length, kernel_.result);
  Fftw& fftw_;
  Execute* execute_;
  /// Made by the first launch: planning a run must not take the memory that it is only counting.
  mutable std::once_flag planned_;
  mutable Fftw::Plan plan_;
};

}  // namespace

std::string fftw_version() {
  Fftw::of(true);
  return Fftw::of(false).find<const char>("version");
}

std::unique_ptr<Executable> prepare(const fn::FourierKernel& kernel, const Target& /*target*/) {
  return std::make_unique<Transformer>(kernel);
}

}  // namespace headrace::cpu
