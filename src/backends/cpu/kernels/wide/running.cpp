// Sums and extremes along a line, after van Herk, Gil and Werman. The line is cut into stretches as
// long as the window, which is then the end of one and the start of the next. Nothing is ever taken
// out of a sum, so a NaN or a huge value spoils only the windows that hold it.
#include "backends/cpu/kernels/wide/wide.hpp"

namespace headrace::cpu {
namespace {

class RunningFilter final : public WideFilter {
 public:
  RunningFilter(const fn::StencilKernel& kernel, const Target& target)
      : WideFilter(kernel, target, lines_of(kernel, length_for(kernel))) {}

  std::string describe(const Shape& /*tile*/) const override {
    return "running totals from both ends, over patches of " + to_string(patch_);
  }

 private:
  static std::int64_t length_for(const fn::StencilKernel& kernel) {
    const auto size = element_count(kernel.stencil.size);
    const bool is_last = kernel.stencil.longest_axis() + 1 == kernel.shape.size();
    return size * std::max<std::int64_t>(size < 8192 ? 4 : 1, is_last ? 8192 / size : 0);
  }

  std::int64_t own_bytes() const override { return steps_[axis_] * item_; }

  void compute(const Patch& patch) const override {
    if (stencil_.kind == Stencil::Kind::weigh) return combine<double>(patch, std::plus<>());
    const auto pick = [&]<class Key>(Key) {
      stencil_.rank == 0 ? combine<Key>(patch, [](Key a, Key b) { return std::min(a, b); })
                         : combine<Key>(patch, [](Key a, Key b) { return std::max(a, b); });
    };
    if (item_ <= 2) return item_ == 1 ? pick(std::uint8_t{}) : pick(std::uint16_t{});
    item_ == 4 ? pick(std::uint32_t{}) : pick(std::uint64_t{});
  }

  template <class T, class Combine>
  void combine(const Patch& patch, Combine both) const {
    for_each_line(patch, true, [&](std::int64_t first) {
      const auto* from = reinterpret_cast<const T*>(patch.padded) + first;
      auto* to = reinterpret_cast<T*>(patch.results) + first;
      const auto length = patch.extent[axis_];
      T total{};
      steps_[axis_] == 1
          ? along(from, to, &total, length, std::integral_constant<std::int64_t, 1>(), both)
          : along(from, to, reinterpret_cast<T*>(patch.work), length, steps_[axis_], both);
      if constexpr (std::is_same_v<T, double>) {
        for (auto& each : std::span(to, length * steps_[axis_])) each /= stencil_.divisor;
      }
    });
  }

  /// For so many neighbouring lines.
  template <class T, class Count, class Combine>
  void along(const T* __restrict from, T* __restrict to, T* __restrict totals, std::int64_t length,
             Count lines, Combine both) const {
    const auto size = stencil_.size[axis_];
    const auto take = [&](std::int64_t index, bool is_first) {
      for (std::int64_t x = 0; x < lines; ++x)
        totals[x] = is_first ? from[index * lines + x] : both(totals[x], from[index * lines + x]);
    };
    for (std::int64_t start = 0; start < length; start += size) {
      for (auto i = start + size; i-- > start;) {
        take(i, i + 1 == start + size);
        for (std::int64_t x = 0; x < lines; ++x) to[i * lines + x] = totals[x];
      }
      for (auto i = start + 1; i < std::min(length, start + size); ++i) {
        take(i + size - 1, i == start + 1);
        for (std::int64_t x = 0; x < lines; ++x)
          to[i * lines + x] = both(to[i * lines + x], totals[x]);
      }
    }
  }
};

}  // namespace

std::unique_ptr<Executable> running_filter(const fn::StencilKernel& kernel, const Target& target) {
  return std::make_unique<RunningFilter>(kernel, target);
}

}  // namespace headrace::cpu
