#include "functions/climate/order_statistics.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/keys.hpp"
#include "functions/selection/members.hpp"
#include "functions/selection/order.hpp"
#include "functions/selection/quantile.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

/// Larger groups, and more shares, are sorted.
constexpr std::int64_t most_selected_members = 1 << 15;
constexpr std::int64_t most_selected_shares = 32;

/// These broadcast to (share, group, ...).
struct Ranked {
  Term below;
  Term above;
  Term count;  ///< Of those that are not NaN.
  Term all;
};

Term place_of(const Term& count, const NodePtr& shares) {
  return maximum(count - 1, 0).as(DType::float64) * along_axis(shares, 0, count->shape.size());
}

/// `members` is (group, member, ...), with `window - 1` groups more than the result.
Ranked select_from(const NodePtr& members, const NodePtr& shares, std::int64_t window,
                   const NodePtr& all) {
  const auto& whole = members->shape;
  const auto keys =
      to_keys(whole.size() > 5 ? reshape(members, {whole[0], whole[1], -1}) : members);
  auto shape = whole;
  shape[0] -= window - 1;
  shape[1] = 2 * shares->shape[0] + 1;
  const auto found = swapaxes(reshape(selected_ranks(keys, shares, window), shape), 0, 1);
  const auto neighbours = [&](std::int64_t first) {
    return from_keys(index(found, {Slice{first, -1, 2}}), members->dtype);
  };
  return {neighbours(0), neighbours(1), cast(index(found, {Slice{-1}}), DType::int64), all};
}

/// The labels from `first` to below `end` have neighbours, and the others have no members.
struct Span {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// Each line is sorted by label and then by value, with a copy for each label of the window.
Ranked by_sorting(const Grouping& grouping, const NodePtr& shares, LabelWindow window, Span span,
                  Evaluator& evaluator) {
  const auto size = grouping.size;
  const auto rows = moveaxis(as_rows(grouping.values, grouping.axes), {0}, {-1});
  const Term own = cast(reshape(as_rows(grouping.labels, grouping.axes), {-1}), DType::int64);
  std::vector<NodePtr> shifted;
  for (auto shift = -window.length / 2; shift <= window.length / 2; ++shift) {
    auto label = own + shift;
    if (window.wraps && shift != 0)
      label = (label - span.first) % (span.end - span.first) + span.first;
    shifted.push_back(where((own >= 0) & (label >= 0) & (label < size), label, size));
  }
  const Term labels = concatenate(shifted, 0);
  const auto lines = concatenate(std::vector(shifted.size(), rows), -1);
  const Term keys = to_keys(lines);
  const bool is_narrow = keys->dtype == DType::uint32 && size < std::int64_t{1} << 32;
  const auto sorted =
      is_narrow ? cast(sort_keys((labels.as(DType::uint64) << 32) | keys.as(DType::uint64)),
                       DType::uint64)
                : reinterpret(ufunc("real", {sort_keys(complex_of(
                                                reinterpret(keys.as(DType::uint64), DType::float64),
                                                reinterpret(labels, DType::float64)))}),
                              DType::uint64);
  const Term all = count_labels(labels, size, nullptr);
  const auto counted = slice_axis(group("count", lines, labels, {-1, size + 1, true}, evaluator),
                                  lines->shape.size() - 1, {0, size});
  const Term count = expand_dims(moveaxis(counted, {-1}, {0}), {0});
  const auto rank = count->shape.size();
  const Term start = along_axis(Term(cumsum(all, 0, {})) - all, 1, rank);
  const auto element = [&](const char* rounding) {
    const auto at =
        minimum(start + truncated(ufunc(rounding, {place_of(count, shares)}), DType::int64),
                lines->shape.back() - 1);
    const auto last = moveaxis(at, {0, 1}, {-2, -1});
    auto flat = lines->shape;
    flat.back() = shares->shape[0] * size;
    const Term found = reshape(gather(sorted, reshape(last, flat), flat.size() - 1), last->shape);
    const auto key = keys->dtype == DType::uint32 ? found & 0xffffffffL : found;
    return from_keys(moveaxis(key, {-2, -1}, {0, 1}), lines->dtype);
  };
  return {element("floor"), element("ceil"), count, along_axis(all, 1, rank)};
}

Span span_of(const Grouping& grouping, LabelWindow window, Evaluator& evaluator) {
  if (window.length < 1 || window.length % 2 == 0)
    fail<ProgramError>("a window has an odd number of labels, not {}", window.length);
  Span span{0, grouping.size};
  if (window.length > 1 && window.wraps) {
    const Term labels = cast(grouping.labels, DType::int64);
    const auto ends = evaluator.integers(
        stack({reduce("min", where(labels < 0, INT64_MAX, labels), {}), reduce("max", labels, {})},
              {2}, DType::int64));
    if (ends[1] >= 0) span = {ends[0], ends[1] + 1};
  }
  if (window.length >
      std::max<std::int64_t>(1, window.wraps ? span.end - span.first : 2 * grouping.size))
    fail<ProgramError>("a window of {} is wider than the labels, which run from {} to {}",
                       window.length, span.first, span.end - 1);
  return span;
}

/// The labels with which a window's members are listed, the first of which is half a window early.
Shape window_labels(std::int64_t size, LabelWindow window, Span span) {
  Shape labels;
  const auto length = span.end - span.first;
  for (auto label = -window.length / 2; label < size + window.length / 2; ++label) {
    const bool is_near =
        label >= span.first - window.length / 2 && label < span.end + window.length / 2;
    labels.push_back(window.wraps && is_near ? span.first + (label - span.first + length) % length
                     : label < size          ? std::max<std::int64_t>(label, -1)
                                             : -1);
  }
  return labels;
}

Ranked ranked(const Grouping& grouping, const NodePtr& shares, LabelWindow window,
              Evaluator& evaluator) {
  const auto span = span_of(grouping, window, evaluator);
  const auto members =
      shares->shape[0] <= most_selected_shares && grouping.size < 1 << 21
          ? members_of(grouping, window_labels(grouping.size, window, span), evaluator)
          : std::nullopt;
  if (!members || members->values->shape[1] * window.length > most_selected_members)
    return by_sorting(grouping, shares, window, span, evaluator);
  Shape all(grouping.size);
  for (auto label = span.first; label < span.end; ++label)
    all[label] = std::accumulate(&members->counts[label], &members->counts[label] + window.length,
                                 std::int64_t{0});
  return select_from(members->values, shares, window.length,
                     along_axis(literal(all, {grouping.size}), 1, members->values->shape.size()));
}

/// The neighbour above counts only if the place lies between the two.
Term fraction_of(Ranked& found, const NodePtr& shares) {
  const auto place = place_of(found.count, shares);
  auto fraction = place - ufunc("floor", {place});
  found.above = where(fraction > 0, found.above, found.below);
  return fraction;
}

}  // namespace

NodePtr group_quantile(const NodePtr& x, const NodePtr& labels, const NodePtr& q,
                       const GroupOptions& options, LabelWindow window, Evaluator& evaluator) {
  if (is_complex(x->dtype)) to_keys(x);  // It says why not.
  Grouping grouping(x, labels, options, evaluator);
  const auto dtype = !is_inexact(x->dtype) ? DType::float64
                     : q                   ? common_dtype({grouping.values, q})
                                           : x->dtype;
  const auto leading = q ? q->shape : Shape();
  const auto shares = reshape(without_labels(checked_shares(q ? q : number(0.5), 1)), {-1});
  auto shape = as_rows(grouping.values, grouping.axes)->shape;
  shape[0] = grouping.size;
  shape.insert(shape.begin(), leading.begin(), leading.end());
  if (element_count(shape) == 0 || element_count(x->shape) == 0)
    return grouping.arranged(full(shape, number(NAN), dtype), leading.size(), units_of(*x));
  grouping.values =
      cast(grouping.values,
           width(x->dtype) <= 2 || x->dtype == DType::float32 ? DType::float32 : DType::float64);
  auto found = ranked(grouping, shares, window, evaluator);
  const auto fraction = fraction_of(found, shares);
  const auto [below, above] = std::pair(found.below.as(dtype), found.above.as(dtype));
  const auto is_known =
      (found.all > 0) & (options.skipna ? found.count > 0 : found.count >= found.all);
  const auto result =
      where(is_known, q ? between(below, above, fraction, x->dtype) : halfway(below, above), NAN);
  return grouping.arranged(reshape(result, shape), leading.size(), units_of(*x));
}

NodePtr rolling_median(const NodePtr& x, const RollingWindow& window) {
  std::vector<Padding> margins(x->shape.size());
  margins[0] = {window.length - 1 - window.ahead, window.ahead};
  const auto rows =
      pad(moveaxis(x, {word_of(window.axis)}, {0}), margins, Boundary::constant, number(NAN));
  const auto shares = literal(std::vector{0.5}, {1});
  auto found =
      select_from(expand_dims(rows, {1}), shares, window.length, whole_number(window.length));
  fraction_of(found, shares);
  return moveaxis(
      index(where(found.count >= window.least, halfway(found.below, found.above), NAN), {0}), {0},
      {word_of(window.axis)});
}

}  // namespace headrace::fn
