#include "functions/selection/groups.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/selection/members.hpp"
#include "graph/alignment.hpp"
#include "graph/inputs.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

/// Has a row for each label, and then x's axes, with length one where they are reduced.
NodePtr reduce_by_label(std::string_view name, const NodePtr& x, const NodePtr& labels,
                        AxisSet axes, std::int64_t size) {
  const auto* row = ops::find_reduction(name);
  const auto dtype = row->reducer(x->dtype).result;
  auto shape = restrict_to(x->shape, ~axes);
  shape.insert(shape.begin(), size);
  if (element_count(x->shape) == 0 || size == 0) return full(shape, whole_number(0), dtype);
  return make({Reduce{row, axes, 0, size},
               {as_array(x), broadcast(cast(labels, DType::int64), x->shape)},
               dtype,
               shape});
}

NodePtr ones(const Shape& shape) { return full(shape, whole_number(1), {}); }

void require_integers(const NodePtr& labels) {
  if (is_inexact(labels->dtype) && element_count(labels->shape) > 0)
    fail<ProgramError>("labels are integers, not {}{}", to_string(labels->dtype),
                       raw_hint({labels}).empty() ? "; write int64(labels)" : raw_hint({labels}));
}

/// An array that is shaped like these axes of `other`, in their order, made to broadcast against
/// it.
NodePtr aligned(const NodePtr& x, const Shape& axes, const NodePtr& other, std::string_view name) {
  const auto& shape = other->shape;
  normal_axes(axes, shape.size());
  Shape wanted;
  for (const auto axis : axes) wanted.push_back(shape[normal_axis(axis, shape.size())]);
  if (x->shape != wanted)
    fail<ProgramError>("the {} have the shape {}, but axes {} of {} have {}", name,
                       to_string(x->shape), to_string(axes), to_string(shape), to_string(wanted));
  for (std::size_t i = 0; i < axes.size(); ++i)
    require_agreement({other, normal_axis(axes[i], shape.size())}, {x, i});
  Shape own(axes.size());
  std::iota(own.begin(), own.end(), 0);
  wanted.resize(shape.size(), 1);
  return moveaxis(reshape(as_array(x), wanted), own, axes);
}

NodePtr statistic(std::string_view name, const NodePtr& x, const NodePtr& labels, AxisSet axes,
                  std::int64_t size) {
  const auto by_label = [&](std::string_view reduction, const NodePtr& values) {
    return Term(reduce_by_label(reduction, values, labels, axes, size));
  };
  if (name == "sum") return by_label(name, x);
  const auto counts = by_label("sum", ones(labels->shape));
  auto shape = restrict_to(x->shape, ~axes);
  shape.insert(shape.begin(), size);
  if (name == "count") return broadcast(counts, shape);
  if (name == "mean") {
    const auto sums =
        by_label("sum", cast(x, is_complex(x->dtype) ? DType::complex128 : DType::float64));
    return (sums / counts).as(is_inexact(x->dtype) ? x->dtype : DType::float64);
  }
  const auto found = by_label(name, x);
  return where(counts > 0, found, cast(number(is_inexact(found->dtype) ? NAN : 0.0), found->dtype));
}

}  // namespace

Grouping::Grouping(const NodePtr& x, const NodePtr& given, const GroupOptions& options,
                   Evaluator& evaluator)
    : values(as_array(x)), size(options.size.value_or(0)) {
  require_integers(given);
  Shape listed(given->shape.size());
  std::iota(listed.begin(), listed.end(), 0);
  listed = options.axis.listed.value_or(listed);
  if (listed.empty()) fail<ProgramError>("labels need at least one axis");
  labels = aligned(given, listed, x, "labels");
  axes = normal_axes(listed, x->shape.size());
  if (size < 0) fail<ProgramError>("there cannot be {} groups", size);
  if (options.size) {
    labels = guarded(
        labels, Term(given) >= size,
        fmt::format("a label is not below size, which is {}; a negative label skips an element",
                    size));
  } else if (const auto known = largest_label(given)) {
    size = *known + 1;
  } else if (element_count(given->shape) > 0) {
    const auto largest =
        evaluator.integers(minimum(Term(reduce("max", given, {})).as(DType::float64), 0x1p57))[0];
    size = std::max<std::int64_t>(0, largest + 1);
  }
}

std::size_t Grouping::first_axis() const { return std::countr_zero(axes.to_ullong()); }

NodePtr Grouping::arranged(const NodePtr& result, std::size_t leading, Units units) const {
  const auto old = axes_of(*values);
  std::vector<Axis> names(leading);
  for (std::size_t axis = 0; axis < old.size(); ++axis) {
    if (!axes[axis]) names.push_back(old[axis]);
    if (axis != first_axis()) continue;
    auto& own = names.emplace_back();
    if (std::ranges::all_of(old, &std::string::empty, &Axis::name)) continue;
    own = {.name = "group",
           .coordinate = iota(size),
           .origins = old[axis].origins,
           .by_position = true,
           .compute = old[axis].compute,
           .is_of_groups = true};
  }
  return with_axes(moveaxis(result, {word_of(leading)}, {word_of(leading + first_axis())}), *values,
                   std::move(names), std::move(units));
}

NodePtr group(std::string_view name, const NodePtr& x, const NodePtr& labels,
              const GroupOptions& options, Evaluator& evaluator) {
  const Grouping grouping(x, labels, options, evaluator);
  auto result = statistic_of_members(name, grouping, options.skipna, evaluator);
  if (!result) {
    auto spread = grouping.labels;
    if (options.skipna && is_inexact(x->dtype))
      spread = where(is_nan(x), -1, cast(spread, DType::int64));
    std::vector<Index> indices{Slice{}};
    for (std::size_t axis = 0; axis < x->shape.size(); ++axis)
      indices.push_back(grouping.axes[axis] ? Index(0) : Slice{});
    result = index(statistic(name, grouping.values, spread, grouping.axes, grouping.size), indices);
  }
  return grouping.arranged(result, 0, reduced_units(name, *x));
}

std::optional<std::int64_t> largest_label(NodePtr x) {
  while (x->as<Reshape>() != nullptr) x = x->arguments[0];
  return kernel_of(*x) != nullptr ? kernel_of(*x)->largest_label : std::nullopt;
}

NodePtr count_labels(const NodePtr& labels, std::int64_t size, const NodePtr& weights) {
  // Flattening what a kernel gives would have it stored.
  if (labels->as<Reshape>() != nullptr && largest_label(labels)) {
    const auto& inner = labels->arguments[0];
    return count_labels(inner, size, weights ? reshape(weights, inner->shape) : nullptr);
  }
  return reshape(reduce_by_label("sum", weights ? weights : ones(labels->shape), labels,
                                 normal_axes({}, labels->shape.size()), size),
                 {size});
}

NodePtr group_extreme(std::string_view name, const NodePtr& x, const NodePtr& labels,
                      std::int64_t size) {
  return reshape(reduce_by_label(name, x, labels, normal_axes({}, x->shape.size()), size), {size});
}

NodePtr bincount(const NodePtr& x, const NodePtr& weights, std::int64_t least_length,
                 Evaluator& evaluator) {
  require_integers(x);
  if (x->shape.size() != 1 || (weights && weights->shape != x->shape) || least_length < 0)
    fail<ProgramError>(
        "bincount takes an array with one axis, weights of its length, and a minlength of 0 or "
        "more");
  if (weights) require_aligned({x, weights});
  auto size = least_length;
  if (const auto known = largest_label(x)) {
    size = std::max(size, *known + 1);
  } else if (x->shape[0] > 0) {
    const auto ends =
        evaluator.integers(stack({reduce("min", x, {}), reduce("max", x, {})}, {2}, DType::int64));
    if (std::min(ends[0], ends[1]) < 0)
      fail<InputError>("bincount cannot count {}", std::min(ends[0], ends[1]));
    check_shape({ends[1]});
    size = std::max(size, ends[1] + 1);
  }
  return count_labels(x, size, weights ? cast(weights, DType::float64) : nullptr);
}

std::pair<NodePtr, NodePtr> average(const NodePtr& x, const NodePtr& weights,
                                    const ReduceOptions& options) {
  if (!weights) {
    const auto mean = reduce("mean", x, options);
    const auto count =
        element_count(restrict_to(x->shape, normal_axes(options.axis, x->shape.size())));
    return {mean, full(mean->shape, whole_number(count), mean->dtype)};
  }
  if (weights->shape != x->shape && !options.axis.listed)
    fail<ProgramError>("weights of shape {} for an array of {} need an axis",
                       to_string(weights->shape), to_string(x->shape));
  const auto dtype = common_dtype(
      {as_array(x), as_array(weights), is_inexact(x->dtype) ? x : as_array(number(0.0))});
  const Term spread = cast(
      weights->shape == x->shape ? weights : aligned(weights, *options.axis.listed, x, "weights"),
      dtype);
  const Term total = reduce("sum", spread, options);
  const auto result = Term(reduce("sum", Term(x).as(dtype) * spread, options)) /
                      guarded(total, equal(total, 0), "the weights of an average add up to zero");
  return {with_axes(result, *x, axes_of(*NodePtr(result)), units_of(*x)),
          broadcast(total, result->shape)};
}

NodePtr ptp(const NodePtr& x, const ReduceOptions& options) {
  auto span = ufunc("subtract", {reduce("max", x, options), reduce("min", x, options)});
  if (kind_of(x->dtype) != Kind::unsigned_integer) return span;
  return with_hazard(span, nullptr);  // This subtraction cannot wrap.
}

}  // namespace headrace::fn
