#include "functions/selection/quantile.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/selection/groups.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/keys.hpp"
#include "functions/selection/order.hpp"
#include "graph/units.hpp"
#include "ops/promotion.hpp"

namespace headrace::fn {
namespace {

using Method = QuantileOptions::Method;

/// A few ranks of one long line are selected. Otherwise the lines are sorted.
constexpr std::int64_t least_selected_elements = 1 << 15;
constexpr std::int64_t most_selected_ranks = 64;

/// For each of `values`, one place in `prefixes` that has it, always the same, or else -1.
Term place_among(const NodePtr& prefixes, const Term& values) {
  const auto count = prefixes->shape[0];
  if (count > 8) {
    const auto sorted = sort_keys(prefixes);
    const auto place = minimum(searchsorted(sorted, values, Side::left), count - 1);
    return where(equal(look_up(sorted, place), values), place, -1).as(DType::int32);
  }
  Term place = constant(ops::Integer{-1}, DType::int32);
  for (std::int64_t i = 0; i < count; ++i)
    place = where(equal(values, index(prefixes, {i})), i, place);
  return place;
}

/// The keys of these ranks, a few bits at a time from the top. Each pass counts the next bits of
/// those keys that agree so far with one that is sought, which shows what its next bits are.
NodePtr select_keys(const Term& keys, Term ranks) {
  const auto sought = ranks->shape[0];
  Term prefixes = full({sought}, whole_number(0), keys->dtype);
  const auto all_bits = 8 * width(keys->dtype);
  for (auto left = all_bits; left > 0;) {
    const bool first = left == all_bits;
    const auto bits = std::min<std::int64_t>(left, first || sought <= 4 ? 16 : 12);
    const auto bins = std::int64_t{1} << bits;
    const auto digits = ((keys >> (left - bits)) & (bins - 1)).as(DType::int32);
    const auto labels = first ? digits : place_among(prefixes, keys >> left) * bins + digits;
    auto counts = cumsum(
        reshape(count_labels(labels, first ? bins : sought * bins, nullptr), {-1, bins}), 1, {});
    if (!first)
      counts = take_unchecked(counts, place_among(prefixes, prefixes).as(DType::int64), 0);
    const auto passed = Term(counts) <= expand_dims(ranks, {1});
    const auto digit = Term(reduce("count_nonzero", passed, {.axis = 1})).as(keys->dtype);
    prefixes = first ? digit : (prefixes << bits) | digit;
    ranks = ranks - reduce("max", where(passed, counts, 0), {.axis = 1});
    left -= bits;
  }
  return prefixes;
}

/// The elements of each line that lie just below and above each quantile, along the last axis.
class Neighbours {
 public:
  Neighbours(const NodePtr& x, const QuantileOptions& options)
      : x_(as_array(x)), options_(options), axes_(normal_axes(options.axis, x->shape.size())) {
    Shape order(x->shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(),
                          [&](std::int64_t axis) { return !axes_[axis]; });
    lines_ = transpose(x_, order);
    kept_ = lines_->shape;
    kept_.resize(order.size() - axes_.count());
    length_ = element_count(restrict_to(x->shape, axes_));
    auto shape = kept_;
    shape.push_back(length_);
    lines_ = reshape(lines_, shape);
  }

  /// `combine(below, above, fraction)` gives the result, whose first axes are those of q.
  template <class Combine>
  NodePtr at(const NodePtr& q, DType dtype, Combine combine) const {
    auto shape = kept_;
    shape.push_back(element_count(q->shape));
    if (length_ == 0 || element_count(shape) == 0)
      return arranged(full(shape, number(NAN), is_inexact(dtype) ? dtype : DType::float64),
                      q->shape);
    const bool floats = is_inexact(x_->dtype);
    const Term count =
        options_.skipna && floats
            ? expand_dims(reduce("count_nonzero", ~is_nan(x_), {options_.axis}), {-1})
            : whole_number(length_);
    const auto last = maximum(count - 1, 0);
    auto place = last.as(DType::float64) * reshape(cast(q, DType::float64), {-1});
    if (options_.method == Method::nearest) place = ufunc("rint", {place});
    const auto rank = [&](const char* rounding) {
      return broadcast(within(truncated(ufunc(rounding, {place}), DType::int64), 0, last), shape);
    };
    const auto picked = pick(rank("floor"), rank("ceil"));
    Term result =
        combine(picked[0].as(dtype), picked[1].as(dtype), place - ufunc("floor", {place}));
    // With only NaNs, the first element is one.
    if (floats && !options_.skipna) result = where(picked[2], NAN, result);
    return arranged(result, q->shape);
  }

 private:
  /// The elements of both ranks, and whether their line has a NaN.
  std::array<Term, 3> pick(const NodePtr& low, const NodePtr& high) const {
    const auto count = low->shape.back();
    if (element_count(kept_) == 1 && length_ >= least_selected_elements &&
        2 * count <= most_selected_ranks) {
      const auto both =
          from_keys(select_keys(to_keys(x_), concatenate({low, high}, std::nullopt)), x_->dtype);
      return {reshape(index(both, {Slice{0, count}}), low->shape),
              reshape(index(both, {Slice{count}}), low->shape), reduce("any", is_nan(x_), {})};
    }
    const auto sorted = sort_keys(to_keys(lines_));
    const auto element = [&](const NodePtr& ranks) {
      return from_keys(gather(sorted, ranks, kept_.size()), x_->dtype);
    };
    return {element(low), element(high),
            is_nan(element(full(low->shape, whole_number(length_ - 1), {})))};
  }

  NodePtr arranged(const NodePtr& result, Shape shape) const {
    std::vector<Axis> labels(shape.size());
    const auto old = axes_of(*x_);
    for (std::size_t axis = 0; axis < x_->shape.size(); ++axis) {
      if (axes_[axis] && !options_.keepdims) continue;
      shape.push_back(axes_[axis] ? 1 : x_->shape[axis]);
      labels.push_back(axes_[axis] ? old[axis].with({}) : old[axis]);
    }
    const auto whole = reshape(moveaxis(result, {-1}, {0}), shape);
    return with_axes(whole, *x_, std::move(labels), units_of(*x_));
  }

  NodePtr x_;
  QuantileOptions options_;
  AxisSet axes_;
  NodePtr lines_;
  Shape kept_;
  std::int64_t length_ = 0;
};

NodePtr share_of(const NodePtr& x, const NodePtr& given, double whole,
                 const QuantileOptions& options) {
  if (x->dtype == DType::boolean) fail<ProgramError>("a quantile is of numbers rather than bool");
  const auto q = checked_shares(given, whole);
  const bool mixes = options.method == Method::linear || options.method == Method::midpoint;
  const auto dtype = !mixes                  ? x->dtype
                     : !is_inexact(x->dtype) ? DType::float64
                                             : common_dtype({as_array(x), given});
  return Neighbours(x, options)
      .at(q, dtype, [&](const Term& a, const Term& b, const Term& fraction) {
        if (!mixes) return options.method == Method::higher ? b : a;
        const auto t =
            options.method == Method::midpoint ? where(fraction > 0, 0.5, 0.0) : fraction;
        return between(a, b, t, x->dtype);
      });
}

}  // namespace

Term checked_shares(const NodePtr& given, double whole) {
  if (is_complex(given->dtype)) fail<ProgramError>("a quantile takes real numbers");
  const auto message = fmt::format("q must be from 0 to {}", whole);
  Term q = cast(given, DType::float64);
  if (const auto known = known_values(given)) {
    for (const auto& value : *known) {
      if (!(ops::to_double(value) >= 0 && ops::to_double(value) <= whole))
        fail<ProgramError>("{}, not {}", message, ops::to_text(value));
    }
  } else {
    q = guarded(q, ~((q >= 0) & (q <= whole)), message);
  }
  return q / whole;
}

Term between(const Term& a, const Term& b, const Term& t, DType elements) {
  const auto dtype = a->dtype;
  const auto gap = is_inexact(elements) ? (b.as(elements) - a.as(elements)).as(dtype) : b - a;
  // An infinite element that is the answer itself must not be subtracted from itself.
  return where(equal(a, b), a, where(t < 0.5, a + gap * t.as(dtype), b - gap * (1 - t).as(dtype)));
}

Term halfway(const Term& a, const Term& b) {
  return where(equal(a, b), a, ((a.as(DType::float64) + b) / 2).as(a->dtype));
}

NodePtr quantile(const NodePtr& x, const NodePtr& q, const QuantileOptions& options) {
  return share_of(x, q, 1, options);
}

NodePtr percentile(const NodePtr& x, const NodePtr& q, const QuantileOptions& options) {
  return share_of(x, q, 100, options);
}

NodePtr median(const NodePtr& x, const QuantileOptions& options) {
  const auto dtype = is_inexact(x->dtype) ? x->dtype : DType::float64;
  return Neighbours(x, {options.axis, options.keepdims, Method::linear, options.skipna})
      .at(number(0.5), dtype,
          [&](const Term& a, const Term& b, const Term& /*fraction*/) { return halfway(a, b); });
}

}  // namespace headrace::fn
