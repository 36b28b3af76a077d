#include "graph/build/reduce.hpp"

#include "core/errors.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/views.hpp"
#include "graph/units.hpp"

namespace headrace::graph {
namespace {

using ops::Family;

void check_options(const ops::Reduction& row, const ReduceOptions& options) {
  if (options.dtype && row.family != Family::total && row.family != Family::spread) {
    fail<ProgramError>("{} takes no dtype", row.name);
  }
  if (options.ddof != 0 && row.family != Family::spread) {
    fail<ProgramError>("{} takes no ddof", row.name);
  }
  if (options.dtype && row.family == Family::spread && !is_inexact(*options.dtype)) {
    fail<ProgramError>("{} needs a floating-point dtype, not {}", row.name,
                       to_string(*options.dtype));
  }
  if (row.family == Family::position && options.axis.listed && options.axis.listed->size() != 1) {
    fail<ProgramError>("{} takes one axis, or none", row.name);
  }
}

NodePtr elements_for(const ops::Reduction& row, NodePtr x, std::optional<DType> dtype) {
  if (row.family == Family::truth) return cast(x, DType::boolean);
  if (!dtype) return as_array(x);
  if (row.name != row.plain && is_inexact(x->dtype) && !is_inexact(*dtype)) {
    // The cast would lose the NaNs, so they are dealt with first.
    if (row.plain == "mean") fail<ProgramError>("nanmean of floats needs a floating-point dtype");
    x = ufunc("where", {ufunc("isnan", {x}), whole_number(row.plain == "prod" ? 1 : 0), x});
  }
  if (row.family == Family::spread && is_complex(x->dtype)) {
    return cast(x, item_bytes(real_dtype(*dtype)) == 8 ? DType::complex128 : DType::complex64);
  }
  return cast(x, *dtype);
}

NodePtr of_nothing(const ops::Reduction& row, const ops::Reducer& reducer, double ddof) {
  if (row.family == Family::extreme || row.family == Family::position) {
    fail<ProgramError>(
        "{} has no answer for no elements: the array is empty along the reduced axes", row.name);
  }
  std::vector<std::byte> state(reducer.state_bytes);
  reducer.init(state.data(), 1);
  reducer.finish(state.data(), 1, 0, ddof);
  return constant(ops::decode(state.data(), reducer.result), reducer.result);
}

}  // namespace

NodePtr reduce(std::string_view name, const NodePtr& x, const ReduceOptions& options) {
  const auto* row = ops::find_reduction(name);
  if (row == nullptr) fail<ProgramError>("there is no reduction '{}'", printable(name));
  check_options(*row, options);
  const auto elements = elements_for(*row, x, options.dtype);
  if (!is_inexact(elements->dtype)) row = ops::find_reduction(row->plain);
  const auto reducer = row->reducer(elements->dtype);
  const auto axes = normal_axes(options.axis, x->shape.size());
  const auto kept = restrict_to(x->shape, ~axes);

  auto result = element_count(restrict_to(x->shape, axes)) == 0
                    ? broadcast(of_nothing(*row, reducer, options.ddof), kept)
                    : make({Reduce{row, axes, options.ddof}, {elements}, reducer.result, kept});
  result = cast(result, options.dtype.value_or(reducer.result));
  if (x->labels) {
    auto labels = axes_of(*x);
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (axes[axis]) labels[axis] = labels[axis].with({});
    }
    result = with_axes(result, *x, std::move(labels), reduced_units(row->plain, *elements));
  }
  return options.keepdims ? result : squeeze(result, options.axis);
}

}  // namespace headrace::graph
