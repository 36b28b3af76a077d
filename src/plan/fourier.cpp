#include "plan/fourier.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/grid.hpp"

namespace headrace::plan {
namespace {

bool has_only_small_factors(std::int64_t length) {
  for (const std::int64_t prime : {2, 3, 5, 7}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

}  // namespace

std::int64_t FourierKernel::library_bytes() const {
  return length() * std::max(width(input), width(result)) *
         (has_only_small_factors(length()) ? 1 : 8);
}

AxisSet whole_axes(const FourierKernel& kernel) { return AxisSet().set(kernel.fourier.axis); }

Shape tile_for(const FourierKernel& kernel, const Shape& extent, int workers) {
  const auto lines = restrict_to(extent, ~whole_axes(kernel));
  const auto share =
      std::min(ceil_div(element_count(lines), 2L * workers), ceil_div(1 << 22, kernel.length()));
  auto tile = leading_box(lines, round_up(share, kernel.batch));
  tile[kernel.fourier.axis] = kernel.result_length;
  return tile;
}

double cpu_ns_per_element(const FourierKernel& kernel) {
  return 3 + std::log2(kernel.length()) * (kernel.is_single() ? 0.4 : 0.6) *
                 (has_only_small_factors(kernel.length()) ? 1 : 5);
}

std::vector<std::string> describe(const FourierKernel& kernel,
                                  const std::vector<std::string>& names) {
  constexpr std::array functions{"fft", "ifft", "rfft", "irfft"};
  return {fmt::format("{} = {}({}, n={}, axis={}), unscaled", names[1],
                      functions.at(static_cast<std::size_t>(kernel.fourier.kind)), names[0],
                      kernel.length(), kernel.fourier.axis)};
}

}  // namespace headrace::plan
