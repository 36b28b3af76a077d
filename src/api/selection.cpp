#include <headrace/selection.hpp>

#include "core/overloaded.hpp"
#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "functions/selection/dates.hpp"
#include "functions/selection/groups.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/membership.hpp"
#include "functions/selection/order.hpp"
#include "functions/selection/quantile.hpp"
#include "functions/selection/subscript.hpp"

namespace headrace {
namespace {

std::vector<Array> arrays_of(const std::vector<graph::NodePtr>& nodes) {
  std::vector<Array> arrays;
  std::ranges::transform(nodes, std::back_inserter(arrays), wrap);
  return arrays;
}

std::vector<fn::Subscript> items_of(const std::vector<Subscript>& items) {
  std::vector<fn::Subscript> result(items.size());
  std::ranges::transform(items, result.begin(), [](const Subscript& item) {
    return std::visit(Overloaded{[](const Index& index) { return fn::Subscript(index); },
                                 [](const Array& array) { return fn::Subscript(node_of(array)); }},
                      item);
  });
  return result;
}

Histogram count_in_bins(const std::vector<Array>& values, const std::vector<Bins>& bins,
                        const HistogramOptions& options) {
  std::vector<fn::Bins> each(bins.size());
  std::ranges::transform(bins, each.begin(), [](const Bins& given) {
    const auto& [count, range, edges] = given;
    return fn::Bins{count, node_or_null(edges), range ? graph::number(range->first) : nullptr,
                    range ? graph::number(range->second) : nullptr};
  });
  const auto [counts, edges] =
      fn::histogram(nodes_of(values), each, node_or_null(options.weights), options.density);
  return {wrap(counts), arrays_of(edges)};
}

Array grouped(std::string_view name, const Array& x, const Array& labels,
              const GroupOptions& options, const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  return wrap(fn::group(name, node_of(x), node_of(labels), numbered(options, x), evaluator));
}

}  // namespace

Array sort(const Array& x, std::optional<std::int64_t> axis) {
  return wrap(fn::sort(node_of(x), axis));
}
Array argsort(const Array& x, std::optional<std::int64_t> axis) {
  return wrap(fn::argsort(node_of(x), axis));
}
Array searchsorted(const Array& sorted, const Array& values, Side side) {
  return wrap(fn::searchsorted(node_of(sorted), node_of(values), side));
}
Array median(const Array& x, const QuantileOptions& options) {
  return wrap(fn::median(node_of(x), numbered(options, x)));
}
Array quantile(const Array& x, const Array& q, const QuantileOptions& options) {
  return wrap(fn::quantile(node_of(x), node_of(q), numbered(options, x)));
}
Array percentile(const Array& x, const Array& q, const QuantileOptions& options) {
  return wrap(fn::percentile(node_of(x), node_of(q), numbered(options, x)));
}
Unique unique(const Array& x, const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  const auto [values, counts] = fn::unique(node_of(x), evaluator);
  return {wrap(values), wrap(counts)};
}

Array subscript(const Array& x, const std::vector<Subscript>& items, const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  return wrap(fn::subscript(node_of(x), items_of(items), evaluator));
}
Array assigned(const Array& x, const std::vector<Subscript>& items, const Array& value,
               const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  return wrap(fn::assigned(node_of(x), items_of(items), node_of(value), evaluator));
}
Array take(const Array& x, const Array& indices, std::optional<std::int64_t> axis) {
  return wrap(fn::take(node_of(x), node_of(indices), axis));
}
Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis) {
  return wrap(fn::take_along_axis(node_of(x), node_of(indices), axis));
}
std::vector<Array> nonzero(const Array& x, const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  return arrays_of(fn::nonzero(node_of(x), evaluator));
}

Array isin(const Array& x, const Array& members, const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  return wrap(fn::isin(node_of(x), node_of(members), evaluator));
}
Array interp(const Array& x, const Array& xp, const Array& fp, const std::optional<Array>& left,
             const std::optional<Array>& right) {
  return wrap(
      fn::interp(node_of(x), node_of(xp), node_of(fp), node_or_null(left), node_or_null(right)));
}
Array digitize(const Array& x, const Array& bins, Side closed) {
  return wrap(fn::digitize(node_of(x), node_of(bins), closed));
}

Histogram histogram(const Array& x, const Bins& bins, const HistogramOptions& options) {
  return count_in_bins({x}, {bins}, options);
}
Histogram histogram2d(const Array& x, const Array& y, const Bins& x_bins, const Bins& y_bins,
                      const HistogramOptions& options) {
  return count_in_bins({x, y}, {x_bins, y_bins}, options);
}
Array bincount(const Array& x, const std::optional<Array>& weights, std::int64_t minlength,
               const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  return wrap(fn::bincount(node_of(x), node_or_null(weights), minlength, evaluator));
}
Array average(const Array& x, const Array& weights, const ReduceOptions& options) {
  return wrap(
      fn::average(node_of(x), node_of(weights), {numbered(options, x).axis, options.keepdims})
          .first);
}
Array ptp(const Array& x, const ReduceOptions& options) {
  return wrap(fn::ptp(node_of(x), numbered(options, x)));
}

Array group_sum(const Array& x, const Array& labels, const GroupOptions& options,
                const Lookahead& lookahead) {
  return grouped("sum", x, labels, options, lookahead);
}
Array group_mean(const Array& x, const Array& labels, const GroupOptions& options,
                 const Lookahead& lookahead) {
  return grouped("mean", x, labels, options, lookahead);
}
Array group_min(const Array& x, const Array& labels, const GroupOptions& options,
                const Lookahead& lookahead) {
  return grouped("min", x, labels, options, lookahead);
}
Array group_max(const Array& x, const Array& labels, const GroupOptions& options,
                const Lookahead& lookahead) {
  return grouped("max", x, labels, options, lookahead);
}
Array group_std(const Array& x, const Array& labels, const GroupOptions& options,
                const Lookahead& lookahead) {
  return grouped("std", x, labels, options, lookahead);
}
Array group_count(const Array& x, const Array& labels, const GroupOptions& options,
                  const Lookahead& lookahead) {
  return grouped("count", x, labels, options, lookahead);
}

Array year(const Array& time) { return wrap(fn::date_part(fn::DatePart::year, node_of(time))); }
Array month(const Array& time) { return wrap(fn::date_part(fn::DatePart::month, node_of(time))); }
Array day(const Array& time) { return wrap(fn::date_part(fn::DatePart::day, node_of(time))); }
Array dayofyear(const Array& time) {
  return wrap(fn::date_part(fn::DatePart::dayofyear, node_of(time)));
}

}  // namespace headrace
