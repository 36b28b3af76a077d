#include "functions/imaging/regions.hpp"

#include "core/errors.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/selection/groups.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/order.hpp"

namespace headrace::fn {

Regions::Regions(Shape shape, const NodePtr& labels, const NodePtr& index, Evaluator& evaluator)
    : shape_(std::move(shape)), slots_(whole_number(0)), picks_(as_array(slots_)) {
  if (labels && !index) slots_ = where(Term(labels) > 0, 0, -1);
  if (labels && index && element_count(index->shape) == 0) picks_ = cast(index, DType::int64);
  if (labels && index && element_count(index->shape) > 0) {
    const auto ends = evaluator.reals(
        stack({reduce("min", index, {}), reduce("max", index, {})}, {2}, {}), "an index");
    const auto count = element_count(index->shape);
    if (!is_inexact(labels->dtype) && !is_inexact(index->dtype) && ends[0] >= 0 &&
        ends[1] < 0x1p53 && ends[1] - ends[0] < static_cast<double>(2 * count + 1024)) {
      size_ = std::llround(ends[1] - ends[0]) + 1;
      slots_ = Term(labels).as(DType::int64) - std::llround(ends[0]);
      picks_ = Term(index).as(DType::int64) - std::llround(ends[0]);
    } else {
      const auto sorted = kept(sort(index, std::nullopt));
      const auto place = minimum(searchsorted(sorted, labels, Side::left), count - 1);
      size_ = count;
      slots_ = where(equal(look_up(sorted, place), labels), place, -1);
      picks_ = searchsorted(sorted, index, Side::left);
    }
  }
  slots_ = broadcast(without_labels(cast(slots_, DType::int64)), shape_);
}

NodePtr Regions::sums_in_slots(const NodePtr& x) const {
  return count_labels(slots_, size_, x ? broadcast(without_labels(x), shape_) : nullptr);
}

Term Regions::spread(const NodePtr& table) const {
  return look_up(kept(table), within(slots_, 0, size_ - 1));
}

NodePtr Regions::picked(const NodePtr& table) const {
  return reshape(look_up(table, reshape(without_labels(picks_), {-1})), picks_->shape);
}

NodePtr Regions::indices(std::size_t axis) const {
  return broadcast(along_axis(iota(shape_[axis]), axis, shape_.size()), shape_);
}

NodePtr Regions::count() const { return picked(sums_in_slots(nullptr)); }

NodePtr Regions::sum(const NodePtr& x) const {
  // Integers add up exactly, and in any order.
  const auto widest = is_complex(x->dtype) ? DType::complex128 : DType::float64;
  const bool is_exact = !is_inexact(x->dtype) && width(x->dtype) <= 4;
  return cast(picked(sums_in_slots(is_exact ? x : cast(x, widest))), widest);
}

Term Regions::mean(const NodePtr& x) const { return Term(sum(x)) / count(); }

NodePtr Regions::variance(const NodePtr& x) const {
  const Term values =
      without_labels(cast(x, is_complex(x->dtype) ? DType::complex128 : DType::float64));
  const Term away =
      ufunc("abs", {values - spread(Term(sums_in_slots(values)) / sums_in_slots(nullptr))});
  return mean(away * away);
}

NodePtr Regions::extreme(std::string_view name, const NodePtr& x) const {
  const auto found =
      picked(group_extreme(name, broadcast(without_labels(x), shape_), slots_, size_));
  return where(Term(count()) > 0, found, cast(whole_number(0), x->dtype));
}

NodePtr Regions::position(std::string_view name, const NodePtr& x) const {
  const Term values = broadcast(without_labels(x), shape_);
  const auto steps = pitches(shape_);
  Term flat = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis)
    flat = flat + Term(indices(axis)) * steps[axis];
  const auto is_it =
      equal(values, spread(group_extreme(name, values, slots_, size_))) | is_nan(values);
  const Term first = extreme("min", where(is_it, flat, element_count(shape_)));
  const Shape rank{std::ssize(shape_)};
  return floor_divide(expand_dims(first, {-1}), literal(steps, rank)) % literal(shape_, rank);
}

NodePtr Regions::median(const NodePtr& x, Evaluator& evaluator) const {
  const auto dtype = is_inexact(x->dtype) ? x->dtype : DType::float64;
  const auto counted = (Term(slots_) >= 0) & (Term(slots_) < size_);
  const auto values = compress(broadcast(without_labels(x), shape_), counted, evaluator);
  if (values->shape[0] == 0) return full(picks_->shape, whole_number(0), dtype);
  // The second sort is stable, so each region's values stay in order.
  const auto by_value = kept(argsort(values, 0));
  const auto by_slot = argsort(look_up(compress(slots_, counted, evaluator), by_value), 0);
  const Term number = count();
  const auto first = Term(picked(cumsum(sums_in_slots(nullptr), 0, {}))) - number;
  const auto middle = [&](const Term& offset) {
    const auto at = reshape(within(first + floor_divide(offset, 2), 0, values->shape[0] - 1), {-1});
    return Term(reshape(look_up(values, look_up(by_value, look_up(by_slot, at))), picks_->shape))
        .as(dtype);
  };
  return where(number > 0, (middle(number - 1) + middle(number)) / 2.0, 0.0);
}

NodePtr Regions::histogram(const NodePtr& bins, std::int64_t count) const {
  check_shape({size_, count});
  const auto counted =
      (Term(slots_) >= 0) & (Term(slots_) < size_) & (Term(bins) >= 0) & (Term(bins) < count);
  const auto table =
      count_labels(where(counted, Term(slots_) * count + bins, -1), size_ * count, nullptr);
  return look_up(table, Term(expand_dims(picks_, {-1})) * count + iota(count));
}

}  // namespace headrace::fn
