#include "functions/linalg/kernels/small.hpp"

#include <cmath>

#include "functions/evaluator.hpp"
#include "functions/portable/portable.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::small {
#include "functions/linalg/kernels/small.inc"
constexpr std::string_view text =
#include "generated/small.inc.text"
    ;
}  // namespace headrace::ops::portable::small
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {
namespace {

constexpr std::int64_t least_small_matrices = 32;

/// The code of an entry whose last template argument is the depth of `a`, or else 0.
#define HR_FOR_DEPTH(a, entry, ...)                                               \
  (columns_of(a) == 2   ? HR_PORTABLE(small, entry<__VA_ARGS__ __VA_OPT__(, ) 2>) \
   : columns_of(a) == 3 ? HR_PORTABLE(small, entry<__VA_ARGS__ __VA_OPT__(, ) 3>) \
   : columns_of(a) == 4 ? HR_PORTABLE(small, entry<__VA_ARGS__ __VA_OPT__(, ) 4>) \
                        : HR_PORTABLE(small, entry<__VA_ARGS__ __VA_OPT__(, ) 0>))

NodePtr for_each_matrix(std::string name, PortableCode code, std::vector<NodePtr> inputs,
                        const Shape& shape, double ns_per_term) {
  const auto rank = shape.size();
  const auto depth = columns_of(inputs[0]);
  auto kernel = std::make_shared<PortableKernel>(std::move(name), std::move(code),
                                                 ops::portable::small::Settings{depth}, shape,
                                                 inputs[0]->dtype);
  for (auto& input : inputs) {
    auto own = shape;
    std::copy_n(input->shape.end() - 2, 2, own.end() - 2);
    input = broadcast(without_labels(input), own);
    kernel->needs.push_back(leading_footprint(rank - 2, own));
  }
  kernel->whole_axes.set(rank - 2).set(rank - 1);
  kernel->thread_extent = restrict_to(shape, kernel->whole_axes);
  kernel->element_ns = 2 + ns_per_term * static_cast<double>(depth);
  return PortableKernel::call(kernel, std::move(inputs));
}

}  // namespace

Shape stack_of(const NodePtr& a, const NodePtr& b, std::int64_t rows, std::int64_t columns) {
  const auto batch_of = [](const NodePtr& x) {
    return broadcast(number(0.0), with_matrix(x, 1, 1));
  };
  auto shape = broadcast_shapes({batch_of(a), batch_of(b)});
  shape.end()[-2] = rows;
  shape.back() = columns;
  return shape;
}

bool is_small_stack(const NodePtr& x, const Shape& stack) {
  return (x->dtype == DType::float32 || x->dtype == DType::float64) &&
         std::max(rows_of(x), columns_of(x)) <= ops::portable::small::MOST &&
         element_count(x->shape) > 0 && stack.size() <= PortableKernel::most_axes &&
         element_count({stack.begin(), stack.end() - 2}) >= least_small_matrices;
}

NodePtr small_product(const NodePtr& a, const NodePtr& b, const Shape& shape) {
  using ops::portable::f32, ops::portable::f64;
  return for_each_matrix(
      "small_matmul",
      a->dtype == DType::float32 ? HR_FOR_DEPTH(a, multiply, f32) : HR_FOR_DEPTH(a, multiply, f64),
      {a, b}, shape, 0.7);
}

NodePtr small_pivots(const NodePtr& a) {
  return squeeze(for_each_matrix("small_pivots", HR_FOR_DEPTH(a, pivots), {a},
                                 with_matrix(a, 1, rows_of(a)), 6),
                 -2);
}

NodePtr small_solution(const NodePtr& a, const NodePtr& b, std::string message) {
  const auto x = for_each_matrix("small_solve", HR_FOR_DEPTH(a, solve), {a, b},
                                 stack_of(a, b, rows_of(b), columns_of(b)), 4);
  const auto singular = constant(ops::Integer{ops::portable::small::SINGULAR}, DType::uint64);
  return failing_where(x, equal(reinterpret(x, DType::uint64), singular), std::move(message));
}

}  // namespace headrace::fn
