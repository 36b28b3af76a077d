#include "plan/triangular.hpp"

#include <fmt/format.h>

#include "plan/product.hpp"

namespace headrace::plan {

AxisSet whole_axes(const TriangularKernel& kernel) { return AxisSet().set(kernel.axis()); }

Shape tile_for(const TriangularKernel& kernel, const Shape& extent, int workers) {
  const auto lines = kernel.how.from_right ? extent.end()[-2] : extent.back();
  const auto tiles =
      round_up(ceil_div(lines, most_packed(kernel.room_bytes, kernel.dtype)), workers);
  const auto each = std::min(lines, std::max<std::int64_t>(32, ceil_div(lines, tiles)));
  return kernel.how.from_right ? batched_tile(extent, each, kernel.order(), workers)
                               : batched_tile(extent, kernel.order(), each, workers);
}

double cpu_ns_per_element(const TriangularKernel& kernel) {
  return 1 + 0.7 * multiply_add_ns(kernel.dtype) * static_cast<double>(kernel.order());
}

std::vector<std::string> describe(const TriangularKernel& kernel,
                                  const std::vector<std::string>& names) {
  const auto inverse = fmt::format("inv({}{}({}))", kernel.how.unit_diagonal ? "unit " : "",
                                   kernel.how.lower ? "tril" : "triu", names[0]);
  return {fmt::format("{} = {} @ {}, by substitution", names[2],
                      kernel.how.from_right ? names[1] : inverse,
                      kernel.how.from_right ? inverse : names[1])};
}

}  // namespace headrace::plan
