// Tall matrices, as batches of short ones.
//
// The QR replaces each block of rows by its R, and factors the stack of those. The first rows go
// into that stack as they are. Householder's method treats all the rows below them alike, so the
// signs of Q and R are those that LAPACK gives the whole matrix, whatever the blocks.
#include "expr/factors.hpp"
#include "expr/layout.hpp"
#include "expr/matrices.hpp"
#include "expr/products.hpp"
#include "expr/reduce.hpp"
#include "expr/term.hpp"
#include "plan/algorithms/algorithms.hpp"

namespace headrace::plan::algorithms {
namespace {

using namespace expr;

/// x with one of its last two axes cut into blocks of this length, which become a batch.
NodePtr in_blocks(const NodePtr& x, std::int64_t axis, const Slice& part, std::int64_t length) {
  // A reshape cannot read a window, so matrices that stand side by side are cut one by one.
  const auto is_as_high = [&](const NodePtr& each) {
    return with_matrix(each, rows_of(each), columns_of(x)) == x->shape;
  };
  if (axis == -2 && x->as<Join>() != nullptr && std::ranges::all_of(x->arguments, is_as_high)) {
    auto parts = x->arguments;
    for (auto& each : parts) each = in_blocks(each, axis, part, length);
    return concatenate(parts, -1);
  }
  const auto cut = slice_axis(x, normal_axis(axis, x->shape.size()), part);
  auto shape = cut->shape;
  shape.end()[axis] = length;
  shape.insert(shape.end() + axis, cut->shape.end()[axis] / length);
  return moveaxis(reshape(cut, shape), {axis - 1}, {-3});
}

NodePtr in_one_piece(const NodePtr& blocks) {
  auto shape = with_matrix(blocks, blocks->shape.end()[-3] * rows_of(blocks), columns_of(blocks));
  shape.erase(shape.end() - 3);
  return reshape(kept(blocks), shape);
}

struct Stacking {
  Stacking(const NodePtr& x, const Room& room) {
    const auto n = columns_of(x);
    // A block is for one core's cache, or worth a GPU's while, and should leave few rows.
    const auto wanted =
        std::max((room.staged ? 128 * MiB : 512 * KiB) / width(x->dtype) / n, 16 * n);
    const auto length = std::max(2 * n, std::min(wanted, room.elements(x) / 6 / n));
    if (rows_of(x) < n + length) return;
    head = n + (rows_of(x) - n) % length;
    blocks = in_blocks(x, -2, {head}, length);
    stack = kept(concatenate(
        {submatrix(x, {0, head}), in_one_piece(triu(factored(Factor::Kind::r, blocks)))}, -2));
  }

  std::int64_t head = 0;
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

NodePtr in_form(const NodePtr& x, Product::Form form) {
  return form == Product::Form::plain     ? x
         : form == Product::Form::adjoint ? adjoint(x)
                                          : matrix_transpose(x);
}

}  // namespace

NodePtr tall_r(const NodePtr& x, const Room& room) {
  const Stacking stacking(x, room);
  return stacking.blocks ? tall_r(stacking.stack, room) : factored(Factor::Kind::r, x);
}

/// The blocks are factored again, which costs less than storing their reflections.
NodePtr tall_q(const NodePtr& x, const Room& room) {
  const auto n = std::min(rows_of(x), columns_of(x));
  const auto [head, blocks, stack] = Stacking(x, room);
  if (!blocks) return first_columns_of_q(x, n);
  const auto of_stack = kept(tall_q(stack, room));
  const auto rest = matmul(first_columns_of_q(blocks, n), in_blocks(of_stack, -2, {head}, n));
  return concatenate({submatrix(of_stack, {0, head}), in_one_piece(rest)}, -2);
}

NodePtr deep_product(const NodePtr& product) {
  constexpr std::int64_t length = 2048;
  const auto& how = *product->as<Product>();
  const auto& [a, b] = std::tie(product->arguments[0], product->arguments[1]);
  const auto depth = columns_of(in_form(a, how.left));
  if (element_count(product->shape) > 1 << 16 || depth < 16 * length || reads_a_window(a) ||
      reads_a_window(b))
    return product;
  const auto summed = [&](const Slice& part, std::int64_t each) -> Term {
    const auto left =
        in_blocks(product->arguments[0], how.left == Product::Form::plain ? -1 : -2, part, each);
    const auto right =
        in_blocks(product->arguments[1], how.right == Product::Form::plain ? -2 : -1, part, each);
    return reduce("sum", matmul(in_form(left, how.left), in_form(right, how.right)), {.axis = -3});
  };
  const auto even = depth / length * length;
  return even == depth ? summed({}, length)
                       : summed({0, even}, length) + summed({even}, depth - even);
}

}  // namespace headrace::plan::algorithms
