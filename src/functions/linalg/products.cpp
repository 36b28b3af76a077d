#include "functions/linalg/products.hpp"

#include <numeric>

#include "core/errors.hpp"
#include "functions/linalg/kernels/product.hpp"
#include "functions/linalg/kernels/small.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"
#include "graph/alignment.hpp"

namespace headrace::fn {
namespace {

/// What BLAS is given, and what it is told to do with that.
struct Multiplicand {
  NodePtr node;
  Product::Form form = Product::Form::plain;
};

bool is_conjugation(const NodePtr& x) {
  return x->as<Apply>() != nullptr && x->as<Apply>()->function == ops::find_function("conj");
}

bool is_transposition(const NodePtr& x) {
  const auto* select = x->as<Select>();
  if (select == nullptr || x->arguments[0]->shape != with_matrix(x, columns_of(x), rows_of(x)))
    return false;
  auto swapped = identity_selection(x->shape);
  std::swap(swapped.back(), swapped.end()[-2]);
  return select->selection == swapped;
}

/// BLAS transposes for nothing, and x.T @ x then has one operand.
Multiplicand peeled(const NodePtr& x) {
  NodePtr inner = x;
  bool transposed = false;
  bool conjugate = false;
  for (; is_conjugation(inner) || is_transposition(inner); inner = inner->arguments[0]) {
    auto& flag = is_conjugation(inner) ? conjugate : transposed;
    flag = !flag;
  }
  if (!transposed) return {conjugate ? conjugated(inner) : inner};
  return {inner,
          conjugate && is_complex(x->dtype) ? Product::Form::adjoint : Product::Form::transposed};
}

NodePtr with_rank(const NodePtr& x, std::size_t rank) {
  auto shape = x->shape;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return reshape(x, shape);
}

/// Integers are exact this way, and a product with a vector, which only waits for its input, is
/// streamed and summed like any other.
NodePtr summed_product(const NodePtr& a, const NodePtr& b, DType dtype) {
  auto work = dtype == DType::float16 ? DType::float32 : dtype;
  // Then only the sum can wrap.
  if (is_checked("multiply", dtype)) work = dtype == DType::uint16 ? DType::uint32 : DType::int32;
  const auto terms = Term(cast(expand_dims(a, {-1}), work)) * cast(expand_dims(b, {-3}), work);
  return narrowed(reduce(dtype == DType::boolean ? "any" : "sum", terms, {.axis = -2}), dtype,
                  "multiply");
}

NodePtr matrix_product(const NodePtr& a, const NodePtr& b) {
  const auto dtype = common_dtype({a, b});
  const auto shape = stack_of(a, b, rows_of(a), columns_of(b));
  if (!is_inexact(dtype) || element_count(shape) == 0 ||
      std::min({rows_of(a), columns_of(a), columns_of(b)}) <= 1)
    return summed_product(a, b, dtype);
  const auto work = dtype == DType::float16 ? DType::float32 : dtype;
  if (is_small_stack(cast(a, work), shape) && is_small_stack(cast(b, work), shape))
    return cast(small_product(cast(a, work), cast(b, work), shape), dtype);
  const auto [left, right] = std::pair(peeled(a), peeled(b));
  const std::vector sides{with_rank(cast(left.node, work), shape.size()),
                          with_rank(cast(right.node, work), shape.size())};
  return cast(call(std::make_shared<ProductKernel>(Product{left.form, right.form}, *sides[0],
                                                   *sides[1], shape),
                   sides),
              dtype);
}

/// A matrix whose rows run over the other axes of x, and whose columns over these.
NodePtr folded_matrix(const NodePtr& x, const Shape& axes, Shape& kept_lengths) {
  const auto summed = normal_axes(axes, x->shape.size());
  Shape rest;
  for (std::size_t axis = 0; axis < x->shape.size(); ++axis) {
    if (summed[axis]) continue;
    rest.push_back(static_cast<std::int64_t>(axis));
    kept_lengths.push_back(x->shape[axis]);
  }
  const Shape matrix{element_count(restrict_to(x->shape, ~summed)),
                     element_count(restrict_to(x->shape, summed))};
  const auto joined = [](Shape first, const Shape& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  // The last axis stays last, so that rows are read as they are stored.
  if (x->shape.empty() || summed[x->shape.size() - 1])
    return reshape(transpose(x, joined(rest, axes)), matrix);
  return matrix_transpose(reshape(transpose(x, joined(axes, rest)), {matrix[1], matrix[0]}));
}

}  // namespace

NodePtr matmul(const NodePtr& a, const NodePtr& b) {
  if (a->shape.empty() || b->shape.empty())
    fail<ProgramError>("a matrix product does not take a single number; use *");
  const auto left = without_labels(a->shape.size() == 1 ? expand_dims(a, {0}) : a);
  const auto right = without_labels(b->shape.size() == 1 ? expand_dims(b, {1}) : b);
  if (columns_of(left) != rows_of(right)) {
    fail<ProgramError>("the shapes {} and {} cannot be multiplied: {} columns meet {} rows",
                       to_string(a->shape), to_string(b->shape), columns_of(left), rows_of(right));
  }
  require_equal_coordinates({a, a->shape.size() - 1},
                            {b, b->shape.size() - (b->shape.size() > 1 ? 2 : 1)});
  if (const auto rank = std::max(a->shape.size(), b->shape.size()); rank > 2)
    require_aligned({a, b}, AxisSet(3) << (rank - 2));
  Shape dropped;
  if (a->shape.size() == 1) dropped.push_back(-2);
  if (b->shape.size() == 1) dropped.push_back(-1);
  return squeeze(matrix_product(left, right), dropped);
}

NodePtr dot(const NodePtr& a, const NodePtr& b) {
  if (a->shape.empty() || b->shape.empty()) return Term(as_array(a)) * as_array(b);
  if (b->shape.size() <= 2) return matmul(a, b);
  return tensordot(a, b, Shape{-1}, Shape{-2});
}

NodePtr tensordot(const NodePtr& a, const NodePtr& b, const Shape& a_axes, const Shape& b_axes) {
  const auto lengths = [](const NodePtr& x, Shape axes) {
    for (auto& axis : axes) axis = x->shape[normal_axis(axis, x->shape.size())];
    return axes;
  };
  if (lengths(a, a_axes) != lengths(b, b_axes)) {
    fail<ProgramError>("the axes to sum over have the lengths {} in one array and {} in the other",
                       to_string(lengths(a, a_axes)), to_string(lengths(b, b_axes)));
  }
  for (std::size_t i = 0; i < a_axes.size(); ++i)
    require_equal_coordinates({a, normal_axis(a_axes[i], a->shape.size())},
                              {b, normal_axis(b_axes[i], b->shape.size())});
  Shape shape;
  const auto left = folded_matrix(as_array(a), a_axes, shape);
  const auto right = folded_matrix(as_array(b), b_axes, shape);
  return reshape(matmul(left, matrix_transpose(right)), shape);
}

NodePtr tensordot(const NodePtr& a, const NodePtr& b, std::int64_t axes) {
  if (axes < 0 || axes > std::min(std::ssize(a->shape), std::ssize(b->shape))) {
    fail<ProgramError>("the shapes {} and {} cannot be summed over {} axes", to_string(a->shape),
                       to_string(b->shape), axes);
  }
  Shape last(axes);
  Shape first(axes);
  std::iota(last.begin(), last.end(), -axes);
  std::iota(first.begin(), first.end(), 0);
  return tensordot(a, b, last, first);
}

NodePtr outer(const NodePtr& a, const NodePtr& b) {
  const auto flat = [](const NodePtr& x) { return without_labels(reshape(as_array(x), {-1})); };
  return Term(along_axis(flat(a), 0, 2)) * flat(b);
}

NodePtr cov(const NodePtr& x, const NodePtr& y, const CovOptions& options) {
  const auto dtype = options.dtype.value_or(
      common_dtype({as_array(x), as_array(y ? y : x), as_array(number(0.0))}));
  if (!is_inexact(dtype)) fail<ProgramError>("a covariance needs a floating-point dtype");
  const std::int64_t observations = options.rowvar ? 1 : 0;
  if (y && !x->shape.empty() && !y->shape.empty()) {
    const auto observed = [&](const NodePtr& part) {
      return options.rowvar ? part->shape.size() - 1 : 0;
    };
    require_equal_coordinates({x, observed(x)}, {y, observed(y)});
  }
  std::vector<NodePtr> parts;
  for (const auto& part : y ? std::vector{x, y} : std::vector{x}) {
    if (part->shape.size() > 2)
      fail<ProgramError>("a covariance is of one axis or two, not {}", to_string(part->shape));
    const auto flat = part->shape.size() < 2;
    const Term values =
        cast(without_labels(flat ? along_axis(reshape(part, {-1}), observations, 2) : part), dtype);
    parts.push_back(values - reduce("mean", values, {observations, true}));
  }
  const auto centred = concatenate(parts, 1 - observations);

  const auto freedom = std::max<std::int64_t>(0, centred->shape[observations] - options.ddof);
  // As one operand and its adjoint, which is read once.
  const auto sums = options.rowvar ? matmul(centred, adjoint(centred))
                                   : conjugated(matmul(adjoint(centred), centred));
  return squeeze(Term(sums) / freedom, {});
}

NodePtr corrcoef(const NodePtr& x, const NodePtr& y, const CovOptions& options) {
  const auto covariance = cov(x, y, options);
  if (covariance->shape.empty()) return Term(covariance) / covariance;
  const auto deviations = ufunc("sqrt", {ufunc("real", {diagonal(covariance, {})})});
  const auto ratio = Term(covariance) / along_axis(deviations, 0, 2) / deviations;
  const auto clipped = [&](std::string_view part) { return within(ufunc(part, {ratio}), -1, 1); };
  if (!is_complex(ratio->dtype)) return clipped("real");
  return complex_of(clipped("real"), clipped("imag"));
}

NodePtr binary_operator(std::string_view name, const NodePtr& a, const NodePtr& b) {
  return name == "matmul" ? matmul(a, b) : operate(name, {a, b});
}

NodePtr operate_in_place(std::string_view name, const NodePtr& a, const NodePtr& b) {
  return updated(name, a, binary_operator(name, a, b));
}

}  // namespace headrace::fn
