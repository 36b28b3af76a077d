#include "plan/product.hpp"

#include <fmt/format.h>

#include "core/grid.hpp"

namespace headrace::plan {
namespace {

/// OpenBLAS packs about this much of the depth at a time.
constexpr std::int64_t packed_depth = 384;
constexpr std::int64_t least_tile_side = 64;

}  // namespace

std::int64_t most_packed(std::int64_t room_bytes, DType dtype) {
  return std::clamp<std::int64_t>(room_bytes / (2 * packed_depth * width(dtype)), least_tile_side,
                                  2048);
}

std::int64_t packing_bytes(std::int64_t rows, std::int64_t columns, std::int64_t depth,
                           DType dtype) {
  return (rows + columns) * std::min(depth, packed_depth) * width(dtype);
}

double multiply_add_ns(DType dtype) {
  return 0.005 * static_cast<double>(width(dtype)) * (is_complex(dtype) ? 2 : 1);
}

double slowdown(const Shape& tile, std::int64_t depth) {
  return 1 + 32 / static_cast<double>(depth) + 16 / static_cast<double>(tile.back()) +
         16 / static_cast<double>(tile.end()[-2]);
}

Shape batched_tile(Shape extent, std::int64_t rows, std::int64_t columns, int workers) {
  extent.back() = extent.end()[-2] = 1;
  const auto most = std::max<std::int64_t>(1, (1 << 16) / (rows * columns));
  auto tile = leading_box(extent, std::min(most, ceil_div(element_count(extent), workers)));
  tile.end()[-2] = rows;
  tile.back() = columns;
  return tile;
}

AxisSet whole_axes(const ProductKernel& kernel) {
  return kernel.product.symmetric ? matrix_axes(kernel.shape.size()) : AxisSet();
}

/// Tiles stay near squares, and come out even among the workers.
Shape tile_for(const ProductKernel& kernel, const Shape& extent, int workers) {
  const auto [rows, columns] = std::pair(extent.end()[-2], extent.back());
  const auto batch = element_count(extent) / (rows * columns);
  const auto side = most_packed(kernel.room_bytes, kernel.dtype);
  const bool symmetric = kernel.product.symmetric;
  auto [down, across] = std::pair(ceil_div(rows, side), ceil_div(columns, side));
  for (;;) {
    const auto count = batch * (symmetric ? down * (down + 1) / 2 : down * across);
    const bool even = count >= 6L * workers || workers == 1 || (count % workers == 0 && !symmetric);
    if (even || std::max(rows / (down + 1), columns / (across + 1)) < least_tile_side) break;
    const bool cuts_rows = rows / down >= columns / across;
    if (cuts_rows) ++down;
    if (!cuts_rows || symmetric) ++across;
  }
  return batched_tile(extent, ceil_div(rows, down), ceil_div(columns, across), workers);
}

double cpu_ns_per_element(const ProductKernel& kernel) {
  return multiply_add_ns(kernel.dtype) * static_cast<double>(kernel.depth) *
         (kernel.product.symmetric ? 0.5 : 1);
}

std::vector<std::string> describe(const ProductKernel& kernel,
                                  const std::vector<std::string>& names) {
  constexpr std::array forms{"", ".T", ".conj().T"};
  const auto& [left, right, symmetric] = kernel.product;
  return {fmt::format("{} += {}{} @ {}{}", names[2], names[0],
                      forms.at(static_cast<std::size_t>(left)), names[1],
                      forms.at(static_cast<std::size_t>(right)))};
}

}  // namespace headrace::plan
