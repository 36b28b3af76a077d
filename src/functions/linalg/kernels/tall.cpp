// Tall matrices, as batches of short ones.
//
// The QR replaces each block of rows by its R, and factors the stack of those. The first rows, and
// any that are left over, go into that stack as they are. Householder's method treats all the rows
// below the first alike, so the signs of Q and R are those that LAPACK gives the whole matrix,
// whatever the blocks.
#include "functions/linalg/factors.hpp"
#include "functions/linalg/kernels/blocked.hpp"
#include "functions/linalg/kernels/stretches.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/linalg/products.hpp"
#include "functions/numpy/layout.hpp"

namespace headrace::fn {
namespace {

/// Matrices that stand side by side have their rows cut one by one. A reshape cannot read the
/// window that joins them, and two slices far apart would fill it with all that lies between.
template <class Cut>
NodePtr side_by_side(const NodePtr& x, const Cut& cut) {
  const auto is_as_high = [&](const NodePtr& each) {
    return with_matrix(each, rows_of(each), columns_of(x)) == x->shape;
  };
  if (x->as<Join>() == nullptr || is_overlaid(*x) || !std::ranges::all_of(x->arguments, is_as_high))
    return cut(x);
  auto parts = x->arguments;
  for (auto& each : parts) each = side_by_side(each, cut);
  return concatenate(parts, -1);
}

/// x with one of its last two axes cut into blocks of this length, which become a batch.
NodePtr in_blocks(const NodePtr& x, std::int64_t axis, const Slice& part, std::int64_t length) {
  const auto cut = [&](const NodePtr& matrix) {
    const auto used = slice_axis(matrix, normal_axis(axis, x->shape.size()), part);
    auto shape = used->shape;
    shape.end()[axis] = length;
    shape.insert(shape.end() + axis, used->shape.end()[axis] / length);
    return moveaxis(reshape(used, shape), {axis - 1}, {-3});
  };
  return axis == -2 ? side_by_side(x, cut) : cut(x);
}

NodePtr in_one_piece(const NodePtr& blocks) {
  auto shape = with_matrix(blocks, blocks->shape.end()[-3] * rows_of(blocks), columns_of(blocks));
  shape.erase(shape.end() - 3);
  return reshape(kept(blocks), shape);
}

/// x, with blocks in place of some of its rows.
NodePtr with_rows(const NodePtr& x, const Slice& rows, const NodePtr& blocks) {
  const auto of_x = [&](const Slice& part) {
    return side_by_side(x, [&](const NodePtr& matrix) { return submatrix(matrix, part); });
  };
  return concatenate({of_x({0, rows.start}), in_one_piece(blocks), of_x({rows.stop})}, -2);
}

struct Stacking {
  Stacking(const NodePtr& x, const Limits& room) {
    const auto n = columns_of(x);
    // A block is for one core's cache, or worth a GPU's while, and should leave few rows.
    const auto wanted =
        std::max((room.has_own_memory ? 128 * MiB : 512 * KiB) / width(x->dtype) / n, 16 * n);
    const auto longest = std::max(2 * n, std::min(wanted, room.elements(x) / 6 / n));
    rows = stretches_along(x, x->shape.size() - 2, {n, std::max(2 * n, longest / 4), longest});
    if (rows.count == 0) return;
    blocks = in_blocks(x, -2, {rows.start, rows.stop()}, rows.length);
    stack = kept(with_rows(x, {rows.start, rows.stop()}, triu(factored(Factor::Kind::r, blocks))));
  }

  Stretches rows;
  NodePtr blocks;  ///< Null if x is short enough.
  NodePtr stack;
};

bool reads_a_window(const NodePtr& x) {
  std::vector<const Node*> seen{x.get()};
  for (std::size_t i = 0; i < seen.size(); ++i) {
    if (seen[i]->is_windowed()) return true;
    if (!seen[i]->is_fusible()) continue;
    for (const auto& argument : seen[i]->arguments) {
      if (std::ranges::count(seen, argument.get()) == 0) seen.push_back(argument.get());
    }
  }
  return false;
}

}  // namespace

NodePtr tall_r(const NodePtr& x, const Limits& room) {
  const Stacking stacking(x, room);
  return stacking.blocks ? tall_r(stacking.stack, room) : factored(Factor::Kind::r, x);
}

/// The blocks are factored again, which costs less than storing their reflections.
NodePtr tall_q(const NodePtr& x, const Limits& room) {
  const auto n = std::min(rows_of(x), columns_of(x));
  const auto [rows, blocks, stack] = Stacking(x, room);
  if (!blocks) return first_columns_of_q(x, n);
  const auto of_stack = kept(tall_q(stack, room));
  const Slice triangles{rows.start, rows.start + rows.count * n};
  return with_rows(of_stack, triangles,
                   matmul(first_columns_of_q(blocks, n), in_blocks(of_stack, -2, triangles, n)));
}

NodePtr deep_product(const NodePtr& product, const Product& how) {
  constexpr std::int64_t longest = 2048;
  const auto& a = product->arguments[0];
  const auto& b = product->arguments[1];
  const auto depth = columns_of(in_form(a, how.left));
  if (element_count(product->shape) > 1 << 16 || depth < 16 * longest || reads_a_window(a) ||
      reads_a_window(b))
    return product;
  const std::int64_t along_a = how.left == Product::Form::plain ? -1 : -2;
  const std::int64_t along_b = how.right == Product::Form::plain ? -2 : -1;
  const auto summed = [&](const Slice& part, std::int64_t each) -> Term {
    return reduce("sum",
                  matmul(in_form(in_blocks(a, along_a, part, each), how.left),
                         in_form(in_blocks(b, along_b, part, each), how.right)),
                  {.axis = -3});
  };
  const bool follows_a = element_count(a->shape) >= element_count(b->shape);
  const auto& larger = follows_a ? a : b;
  const auto even =
      stretches_along(larger, normal_axis(follows_a ? along_a : along_b, larger->shape.size()),
                      {0, longest / 8, longest});
  auto total = summed({even.start, even.stop()}, even.length);
  if (even.start > 0) total = total + summed({0, even.start}, even.start);
  if (even.stop() < depth) total = total + summed({even.stop()}, depth - even.stop());
  return total;
}

}  // namespace headrace::fn
