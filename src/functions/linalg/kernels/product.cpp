#include "functions/linalg/kernels/product.hpp"

#include <fmt/format.h>

#include "core/geometry/grid.hpp"
#include "functions/linalg/kernels/blocked.hpp"
#include "functions/linalg/matrices.hpp"

namespace headrace::fn {
namespace {

/// OpenBLAS packs about this much of the depth at a time.
constexpr std::int64_t packed_depth = 384;
constexpr std::int64_t least_tile_side = 64;

bool is_gram(const Node& node, const Product& how) {
  return node.arguments[0] == node.arguments[1] &&
         (how.left == Product::Form::plain) != (how.right == Product::Form::plain);
}

bool fits_whole(const Node& gram, const Limits& limits) {
  return gram.shape.back() * gram.shape.back() <= limits.elements(gram.arguments[0]) / 8 * 7;
}

}  // namespace

std::int64_t most_packed(std::int64_t room_bytes, DType dtype) {
  return std::clamp<std::int64_t>(room_bytes / (2 * packed_depth * width(dtype)), least_tile_side,
                                  2048);
}

std::int64_t packing_bytes(std::int64_t rows, std::int64_t columns, std::int64_t depth,
                           DType dtype) {
  return (rows + columns) * std::min(depth, packed_depth) * width(dtype);
}

NodePtr in_form(const NodePtr& x, Product::Form form) {
  return form == Product::Form::plain     ? x
         : form == Product::Form::adjoint ? adjoint(x)
                                          : matrix_transpose(x);
}

double multiply_add_ns(DType dtype) {
  return 0.005 * static_cast<double>(width(dtype)) * (is_complex(dtype) ? 2 : 1);
}

double ProductKernel::slowdown(const Shape& tile, std::int64_t turn) const {
  return 1 + 32 / static_cast<double>(turn) + 16 / static_cast<double>(tile.back()) +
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

Selection batch_of(const Shape& input) {
  auto selection = identity_selection(input);
  selection.back() = selection.end()[-2] = {};
  return selection;
}

ProductKernel::ProductKernel(Product how, const Node& left, const Node& right, Shape domain)
    : Kernel(std::move(domain), {left.dtype}),
      product(how),
      dtype(left.dtype),
      sides{left.shape, right.shape} {
  depth = left.shape.end()[product.left == Product::Form::plain ? -1 : -2];
  is_compute_bound = loads_library = true;
}

Shape ProductKernel::parameters() const {
  return {word_of(product.left), word_of(product.right), word_of(product.symmetric)};
}

Footprint ProductKernel::footprint(std::size_t side) const {
  const auto rank = shape.size();
  const bool plain = (side == 0 ? product.left : product.right) == Product::Form::plain;
  const auto own = rank - 2 + side;
  const auto other = rank - 1 - side;
  auto selection = batch_of(sides.at(side));
  selection[plain ? own : other] = {.step = 1, .from = own};
  auto needed = Footprint::through(std::move(selection), sides.at(side));
  needed.summed_axis = plain ? other : own;
  needed.ranges[*needed.summed_axis] = {.from = rank, .pace = 1};
  needed.is_separate = side == 1 && !product.symmetric;
  return needed;
}

/// A row of the left operand reaches that row of the result, and a column of the right one that
/// column.
NodePtr ProductKernel::reached(std::size_t side, const NodePtr& flags) const {
  const auto form = side == 0 ? product.left : product.right;
  return any_along(form == Product::Form::plain ? flags : matrix_transpose(flags),
                   side == 0 ? -1 : -2, shape);
}

NodePtr ProductKernel::split(const NodePtr& node, const Limits& limits) const {
  if (limits.has_own_memory) return node;
  return is_gram(*node, product) && !fits_whole(*node, limits) ? blocked_gram(node, product, limits)
                                                               : deep_product(node, product);
}

KernelPtr ProductKernel::fitted(const Node& node, const Limits& limits) const {
  auto copy = std::make_shared<ProductKernel>(*this);
  copy->room_bytes = limits.workspace_bytes;
  copy->product.symmetric = is_gram(node, product) && fits_whole(node, limits);
  if (copy->product.symmetric) copy->whole_axes = matrix_axes(shape.size());
  return copy;
}

/// Tiles stay near squares, and come out even among the workers.
Shape ProductKernel::tile_for(const Shape& extent, int workers) const {
  const auto [rows, columns] = std::pair(extent.end()[-2], extent.back());
  const auto batch = element_count(extent) / (rows * columns);
  const auto side = most_packed(room_bytes, dtype);
  const bool symmetric = product.symmetric;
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

double ProductKernel::cpu_ns_per_element() const {
  return multiply_add_ns(dtype) * static_cast<double>(depth) * (product.symmetric ? 0.5 : 1);
}

std::string ProductKernel::describe(const std::vector<std::string>& names) const {
  constexpr std::array forms{"", ".T", ".conj().T"};
  const auto& [left, right, symmetric] = product;
  return fmt::format("{} += {}{} @ {}{}", names[2], names[0],
                     forms.at(static_cast<std::size_t>(left)), names[1],
                     forms.at(static_cast<std::size_t>(right)));
}

}  // namespace headrace::fn
