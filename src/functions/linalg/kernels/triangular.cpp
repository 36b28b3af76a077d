#include "functions/linalg/kernels/triangular.hpp"

#include <fmt/format.h>

#include "functions/linalg/kernels/blocked.hpp"
#include "functions/linalg/kernels/product.hpp"

namespace headrace::fn {

TriangularKernel::TriangularKernel(Triangular which, const Node& sides)
    : Kernel(sides.shape, {sides.dtype}), how(which), dtype(sides.dtype) {
  whole_axes.set(axis());
  loads_library = true;
}

Shape TriangularKernel::parameters() const {
  return {word_of(how.lower), word_of(how.unit_diagonal), word_of(how.from_right)};
}

Footprint TriangularKernel::footprint(std::size_t input) const {
  if (input > 0) return Kernel::footprint(input);
  auto triangles = shape;
  triangles.back() = triangles.end()[-2] = order();
  return Footprint::through(batch_of(triangles), triangles);
}

NodePtr TriangularKernel::split(const NodePtr& node, const Limits& limits) const {
  return blocked_solve(node->arguments[0], node->arguments[1], how, limits);
}

KernelPtr TriangularKernel::fitted(const Node& /*node*/, const Limits& limits) const {
  auto copy = std::make_shared<TriangularKernel>(*this);
  copy->room_bytes = limits.workspace_bytes;
  return copy;
}

std::int64_t TriangularKernel::library_calls(const Shape& extent) const {
  return element_count(restrict_to(extent, ~matrix_axes(extent.size())));
}

Shape TriangularKernel::tile_for(const Shape& extent, int workers) const {
  const auto lines = how.from_right ? extent.end()[-2] : extent.back();
  const auto tiles = round_up(ceil_div(lines, most_packed(room_bytes, dtype)), workers);
  const auto each = std::min(lines, std::max<std::int64_t>(32, ceil_div(lines, tiles)));
  return how.from_right ? batched_tile(extent, each, order(), workers)
                        : batched_tile(extent, order(), each, workers);
}

double TriangularKernel::cpu_ns_per_element() const {
  return 1 + 0.7 * multiply_add_ns(dtype) * static_cast<double>(order());
}

std::string TriangularKernel::describe(const std::vector<std::string>& names) const {
  const auto inverse = fmt::format("inv({}{}({}))", how.unit_diagonal ? "unit " : "",
                                   how.lower ? "tril" : "triu", names[0]);
  return fmt::format("{} = {} @ {}, by substitution", names[2], how.from_right ? names[1] : inverse,
                     how.from_right ? inverse : names[1]);
}

}  // namespace headrace::fn
