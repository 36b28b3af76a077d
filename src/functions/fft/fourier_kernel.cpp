#include "functions/fft/fourier_kernel.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/geometry/grid.hpp"

namespace headrace::fn {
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

FourierKernel::FourierKernel(Fourier how, const Node& argument, DType dtype, Shape domain)
    : Kernel(std::move(domain), {dtype}),
      fourier(how),
      input(argument.dtype),
      result(dtype),
      input_length(argument.shape[how.axis]),
      result_length(shape[how.axis]) {
  whole_axes.set(how.axis);
  loads_library = true;
}

Footprint FourierKernel::footprint(std::size_t number) const {
  auto needed = Kernel::footprint(number);
  needed.ranges[fourier.axis] = AxisRange::whole(input_length);
  return needed;
}

NodePtr FourierKernel::reached(std::size_t /*number*/, const NodePtr& flags) const {
  return any_along(flags, static_cast<std::int64_t>(fourier.axis), shape);
}

NodePtr FourierKernel::split(const NodePtr& node, const Limits& limits) const {
  return four_step(fourier.kind, node->arguments[0], fourier.axis, length(), limits);
}

KernelPtr FourierKernel::fitted(const Node& /*node*/, const Limits& limits) const {
  auto copy = std::make_shared<FourierKernel>(*this);
  // A CPU copies lines that lie side by side in whole cache lines, and else stays in its L1.
  const bool strided = pitches(shape)[fourier.axis] > 1;
  const auto line_bytes = length() * std::max(width(input), width(result));
  const auto wanted_bytes = limits.has_own_memory ? 32 * MiB
                            : strided             ? std::max(16 * line_bytes, 16 * KiB)
                                                  : 16 * KiB;
  copy->batch =
      std::clamp<std::int64_t>(std::min(wanted_bytes, limits.workspace_bytes / 2) / line_bytes, 1,
                               element_count(shape) / result_length);
  return copy;
}

Shape FourierKernel::tile_for(const Shape& extent, int workers) const {
  const auto lines = restrict_to(extent, ~whole_axes);
  const auto share =
      std::min(ceil_div(element_count(lines), 2L * workers), ceil_div(1 << 19, length()));
  auto tile = leading_box(lines, round_up(share, batch));
  tile[fourier.axis] = result_length;
  return tile;
}

double FourierKernel::cpu_ns_per_element() const {
  const bool is_strided = pitches(shape)[fourier.axis] > 1;
  return (is_strided ? 3 : 1) + std::log2(length()) * (is_single() ? 0.4 : 0.6) *
                                    (has_only_small_factors(length()) ? 1 : 5);
}

std::string FourierKernel::describe(const std::vector<std::string>& names) const {
  constexpr std::array functions{"fft", "ifft", "rfft", "irfft"};
  return fmt::format("{} = {}({}, n={}, axis={}), unscaled", names[1],
                     functions.at(static_cast<std::size_t>(fourier.kind)), names[0], length(),
                     fourier.axis);
}

}  // namespace headrace::fn
