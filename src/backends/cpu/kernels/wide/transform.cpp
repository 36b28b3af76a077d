// A long weighted filter along a line, by Fourier transforms of overlapping stretches.
//
// Their rounding goes by the largest values of the stretch, and a NaN spoils all of it. So each
// result that is not far above that rounding is added up tap by tap instead. Zeros then stay zeros,
// and a spike or a NaN reaches no further than the weights do.
#include <bit>
#include <cmath>

#include "backends/cpu/fftw.hpp"
#include "backends/cpu/kernels/wide/wide.hpp"
#include "backends/cpu/loops/window_loops_table.hpp"

namespace headrace::cpu {
namespace {

class TransformFilter final : public WideFilter {
 public:
  TransformFilter(const fn::StencilKernel& kernel, const Target& target)
      : WideFilter(kernel, target,
                   lines_of(kernel, points_for(kernel) + 1 - element_count(kernel.stencil.size))),
        points_(points_for(kernel)) {
    auto [weights, has_tap] = fn::weights_along(stencil_);
    weights_ = std::move(weights);
    for (std::int64_t at = 0; at < std::ssize(weights_); ++at) {
      if (!has_tap[at]) continue;
      if (at == 0 || !has_tap[at - 1]) stretches_.emplace_back(at, 0);
      ++stretches_.back().second;
    }
  }

  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("FFTW on stretches of {}", points_);
  }

 private:
  using Execute = void(void* plan, void* from, void* to);

  static std::int64_t points_for(const fn::StencilKernel& kernel) {
    const auto size = element_count(kernel.stencil.size);
    const auto length = kernel.shape[kernel.stencil.longest_axis()];
    return static_cast<std::int64_t>(
        std::bit_ceil<std::uint64_t>(std::min(size * (size < 2048 ? 4 : 2), length + size - 1)));
  }

  /// The line, its spectrum and the sums. Three more stand for the response and FFTW's tables.
  std::int64_t own_bytes() const override { return 6 * 8 * (points_ + 8); }

  void prepare_transforms(double* line, double* spectrum) const {
    const auto plan = [&](const char* name, void* from, void* to) {
      const std::scoped_lock lock(fftw_.planning);
      return fftw_.owned(fftw_.find<void*(int, void*, void*, unsigned)>(name)(
          static_cast<int>(points_), from, to, fftw_estimate));
    };
    forward_ = plan("plan_dft_r2c_1d", line, spectrum);
    backward_ = plan("plan_dft_c2r_1d", spectrum, line);
    std::fill(std::ranges::copy(weights_, line).out, line + points_, 0);
    to_spectrum_(forward_.get(), line, spectrum);
    response_.assign(spectrum, spectrum + points_ + 2);
    for (auto& each : response_) each /= static_cast<double>(points_);
    for (const auto weight : weights_) weights_norm_ = std::hypot(weights_norm_, weight);
  }

  /// A place that has no tap takes no part, even if a NaN lies there.
  double direct_sum(const double* window) const {
    double sum = 0;
    for (const auto& [first, count] : stretches_)
      sum += target_.windows->dot(window + first, &weights_[first], count);
    return sum;
  }

  void compute(const Patch& patch) const override {
    auto* line = reinterpret_cast<double*>(patch.work);
    auto* spectrum = line + points_ + 8;
    auto* sums = spectrum + points_ + 8;
    std::call_once(prepared_, [&] { prepare_transforms(line, spectrum); });
    const auto size = std::ssize(weights_);
    const auto length = patch.extent[axis_];
    const auto step = steps_[axis_];
    for_each_line(patch, false, [&](std::int64_t first) {
      const auto* from = reinterpret_cast<const double*>(patch.padded) + first;
      auto* to = reinterpret_cast<double*>(patch.results) + first;
      for (std::int64_t i = 0; i < length + size - 1; ++i) line[i] = from[i * step];
      std::fill(line + length + size - 1, line + points_, 0);
      to_spectrum_(forward_.get(), line, spectrum);
      for (std::int64_t i = 0; i < points_ + 2; i += 2) {
        const double real = spectrum[i] * response_[i] + spectrum[i + 1] * response_[i + 1];
        spectrum[i + 1] = spectrum[i + 1] * response_[i] - spectrum[i] * response_[i + 1];
        spectrum[i] = real;
      }
      to_line_(backward_.get(), spectrum, sums);

      // Squares that underflow would hide how large the rounding is.
      const double squares = target_.windows->dot(line, line, points_);
      const double least_trusted =
          squares < 1e-280 ? INFINITY
                           : std::sqrt(squares / static_cast<double>(points_)) * weights_norm_ *
                                 fn::least_trusted_share(kernel_.result);
      const bool is_zero = squares == 0 && std::count(line, line + points_, 0.0) == points_ &&
                           std::isfinite(weights_norm_);
      for (std::int64_t i = 0; i < length; ++i) {
        to[i * step] = std::abs(sums[i]) > least_trusted && std::isfinite(sums[i]) ? sums[i]
                       : is_zero                                                   ? 0
                                 : direct_sum(line + i);
      }
    });
  }

  Fftw& fftw_ = Fftw::of(false);
  Execute* to_spectrum_ = fftw_.find<Execute>("execute_dft_r2c");
  Execute* to_line_ = fftw_.find<Execute>("execute_dft_c2r");
  std::int64_t points_;
  std::vector<double> weights_;
  std::vector<std::pair<std::int64_t, std::int64_t>>
      stretches_;  ///< Of taps: the first, and how many.
  // These are made by the first launch, as for a transform.
  mutable std::once_flag prepared_;
  mutable Fftw::Plan forward_;
  mutable Fftw::Plan backward_;
  mutable std::vector<double> response_;
  mutable double weights_norm_ = 0;
};

}  // namespace

std::unique_ptr<Executable> transform_filter(const fn::StencilKernel& kernel,
                                             const Target& target) {
  return std::make_unique<TransformFilter>(kernel, target);
}

}  // namespace headrace::cpu
