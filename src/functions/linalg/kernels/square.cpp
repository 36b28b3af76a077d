// Square matrices. Nearly all the arithmetic ends up in products, whose tiling keeps traffic low.
#include <cmath>

#include "functions/linalg/factors.hpp"
#include "functions/linalg/kernels/blocked.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/linalg/products.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/selection/indexing.hpp"

namespace headrace::fn {
namespace {

/// More panels would make the graph too deep.
constexpr std::int64_t most_panels = 96;
/// A run stops only between calls, so on a CPU none is given more columns.
constexpr std::int64_t most_cpu_columns = 4096;

/// How many panels of at most about this width there are.
std::int64_t panels_of(std::int64_t order, std::int64_t width, const Limits& room) {
  if (!room.has_own_memory) width = std::min(width, most_cpu_columns);
  return std::min(most_panels, ceil_div(order, std::max<std::int64_t>(width, 16)));
}

/// A square takes a third of the room, and leaves the rest to the blocks that meet it.
std::vector<Slice> square_panels(const NodePtr& a, const Limits& room) {
  const auto order = rows_of(a);
  const auto count = panels_of(order, std::llround(std::sqrt(room.elements(a) / 3)), room);
  std::vector<Slice> panels;
  for (std::int64_t i = 0; i < count; ++i)
    panels.push_back({even_start(order, count, i), even_start(order, count, i + 1)});
  return panels;
}

/// A matrix of parts, all of which go straight into one window.
class Patchwork {
 public:
  Patchwork(DType dtype, Shape shape) : node_{Join{}, {}, dtype, std::move(shape)} {}

  Patchwork& put(std::int64_t row, std::int64_t column, const NodePtr& part) {
    if (element_count(part->shape) == 0) return *this;
    auto& start = std::get<Join>(node_.operation).starts.emplace_back(node_.shape.size());
    start.end()[-2] = row;
    start.back() = column;
    node_.arguments.push_back(cast(part, node_.dtype));
    return *this;
  }
  NodePtr whole() const { return make(node_); }

 private:
  Node node_;
};

NodePtr lu_by_halves(const NodePtr& a, std::int64_t panels, const Limits& room);

/// How many panels the LU of a matrix has, if it may have so many.
std::int64_t lu_panels(const NodePtr& a, std::int64_t most, const Limits& room) {
  return std::min(most, panels_of(columns_of(a), room.elements(a) / 3 / rows_of(a), room));
}

/// Toledo's recursion, which pivots as the plain algorithm does. It puts the factors of `a` into
/// the result from (`at`, `at`) on, so that those of a right half are stored only with the whole.
/// It returns the order of the rows, which only the caller can apply to what lies to their left.
NodePtr put_lu(Patchwork& result, std::int64_t at, const NodePtr& a, std::int64_t most,
               const Limits& room) {
  const auto panels = lu_panels(a, most, room);
  if (panels == 1) {
    const Pivoted all(lu_by_halves(a, 1, room));
    result.put(at, 1, expand_dims(all.exchanges, {1})).put(at, at + 2, all.triangles);
    return kept(all.order);
  }
  const auto half = columns_of(a) * (panels / 2) / panels;
  const auto upper = [&](const NodePtr& x) { return slice_axis(x, 0, {0, half}); };
  const auto lower = [&](const NodePtr& x) { return slice_axis(x, 0, {half}); };

  const Pivoted left(lu_by_halves(submatrix(a, {}, {0, half}), panels / 2, room));
  const auto order = kept(left.order);
  const auto rest = submatrix(a, {}, {half});
  const auto beside = kept(blocked_solve(
      upper(left.triangles), take_unchecked(rest, upper(order), 0), {.unit_diagonal = true}, room));
  const auto updated =
      Term(take_unchecked(rest, lower(order), 0)) - matmul(lower(left.triangles), beside);
  const auto later = put_lu(result, at + half, kept(updated), panels - panels / 2, room);
  result.put(at, 1, expand_dims(upper(left.exchanges), {1}))
      .put(at, at + 2, upper(left.triangles))
      .put(at, at + half + 2, beside)
      .put(at + half, at + 2, take_unchecked(lower(left.triangles), later, 0));
  return kept(concatenate({upper(order), take_unchecked(lower(order), later, 0)}, 0));
}

/// As `factored` gives it, and stored.
NodePtr lu_by_halves(const NodePtr& a, std::int64_t panels, const Limits& room) {
  if (lu_panels(a, panels, room) == 1) return kept(factored(Factor::Kind::lu, a));
  Patchwork result(a->dtype, {rows_of(a), columns_of(a) + 2});
  const auto order = put_lu(result, 0, a, panels, room);
  return kept(result.put(0, 0, expand_dims(order, {1})).whole());
}

}  // namespace

NodePtr blocked_gram(const NodePtr& product, const Product& how, const Limits& room) {
  const auto& x = product->arguments[0];
  const auto left = in_form(x, how.left);
  const auto order = rows_of(product);
  // With fewer terms, computing an element again takes less than its way through scratch.
  if (columns_of(left) < 1024) return product;
  const auto count = std::min<std::int64_t>(
      16, panels_of(order, std::llround(std::sqrt(room.elements(x) * 2 / 3)), room));
  const auto part = [&](Product::Form form, const Slice& lines) {
    return in_form(how.left == Product::Form::plain ? submatrix(x, lines) : submatrix(x, {}, lines),
                   form);
  };
  const bool is_hermitian =
      how.left == Product::Form::adjoint || how.right == Product::Form::adjoint;
  Patchwork result(product->dtype, product->shape);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto [first, last] =
        std::pair(even_start(order, count, i), even_start(order, count, i + 1));
    const auto rows = part(how.left, {first, last});
    result.put(first, first, kept(matmul(rows, part(how.right, {first, last}))));
    if (last == order) break;
    const auto beside = kept(matmul(rows, part(how.right, {last})));
    result.put(first, last, beside)
        .put(last, first, is_hermitian ? adjoint(beside) : matrix_transpose(beside));
  }
  return result.whole();
}

/// Left-looking, so each panel is written once.
NodePtr blocked_cholesky(const NodePtr& a, const Limits& room) {
  const auto panels = square_panels(a, room);
  if (panels.size() == 1) return tril(factored(Factor::Kind::cholesky, a));
  Patchwork result(a->dtype, a->shape);
  std::vector<NodePtr> belows;  // What each panel has under its square.
  for (const auto& panel : panels) {
    const auto first = *panel.start;
    const auto last = *panel.stop;
    const auto rows_so_far = [&](std::int64_t from, std::int64_t to) {
      std::vector<NodePtr> parts;
      for (const auto& below : belows) {
        const auto top = rows_of(a) - rows_of(below);
        parts.push_back(submatrix(below, {from - top, to - top}));
      }
      return concatenate(parts, -1);
    };
    const auto updated = [&](std::int64_t from, std::int64_t to) -> NodePtr {
      const Term part = submatrix(a, {from, to}, panel);
      if (belows.empty()) return part;
      return part - matmul(rows_so_far(from, to), adjoint(rows_so_far(first, last)));
    };
    const auto square = kept(tril(factored(Factor::Kind::cholesky, updated(first, last))));
    result.put(0, first, full(with_matrix(a, first, last - first), number(0.0), a->dtype));
    result.put(first, first, square);
    if (last == rows_of(a)) break;
    belows.push_back(kept(solve_triangle(adjoint(square), updated(last, rows_of(a)),
                                         {.lower = false, .from_right = true})));
    result.put(last, first, belows.back());
  }
  return result.whole();
}

NodePtr recursive_lu(const NodePtr& a, const Limits& room) {
  // Each matrix of a batch has its own order of rows, and so its own passes. For many small ones,
  // planning those would take longer than the work.
  const auto matrices = reshape(a, {-1, rows_of(a), columns_of(a)});
  if (lu_panels(a, most_panels, room) == 1 ||
      (matrices->shape[0] > 8 && rows_of(a) * columns_of(a) * width(a->dtype) <= 16 * MiB))
    return factored(Factor::Kind::lu, a);
  std::vector<NodePtr> factors;
  for (std::int64_t i = 0; i < matrices->shape[0]; ++i)
    factors.push_back(
        lu_by_halves(a->shape.size() == 2 ? a : index(matrices, {i}), most_panels, room));
  return reshape(concatenate(factors, 0), with_matrix(a, rows_of(a), columns_of(a) + 2));
}

NodePtr blocked_solve(const NodePtr& triangle, const NodePtr& b, const Triangular& how,
                      const Limits& room) {
  auto panels = square_panels(triangle, room);
  if (panels.size() == 1 || how.from_right) return solve_triangle(triangle, b, how);
  if (!how.lower) std::ranges::reverse(panels);
  std::vector<NodePtr> known;
  for (const auto& panel : panels) {
    Term side = submatrix(b, panel);
    if (!known.empty()) {
      const auto columns = how.lower ? Slice{0, panel.start} : Slice{panel.stop};
      side = side - matmul(submatrix(triangle, panel, columns), concatenate(known, -2));
    }
    known.insert(how.lower ? known.end() : known.begin(),
                 kept(solve_triangle(submatrix(triangle, panel, panel), side, how)));
  }
  return concatenate(known, -2);
}

}  // namespace headrace::fn
