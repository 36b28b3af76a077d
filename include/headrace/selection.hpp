// NumPy's functions that sort, select and count, and reductions by group. An axis that is left
// empty means the flattened array. Those that take a Lookahead have a shape that depends on values.
#pragma once

#include <headrace/engine.hpp>
#include <headrace/options.hpp>

#pragma GCC visibility push(default)
namespace headrace {

Array sort(const Array& x, std::optional<std::int64_t> axis = -1);
Array argsort(const Array& x, std::optional<std::int64_t> axis = -1);
Array searchsorted(const Array& sorted, const Array& values, Side side = Side::left);
Array median(const Array& x, const QuantileOptions& options = {});
Array quantile(const Array& x, const Array& q, const QuantileOptions& options = {});
Array percentile(const Array& x, const Array& q, const QuantileOptions& options = {});

struct Unique {
  Array values;
  Array counts;
};
Unique unique(const Array& x, const Lookahead& lookahead = {});

/// What stands between NumPy's brackets: a basic index, an array of integers, or a mask.
using Subscript = std::variant<Index, Array>;
/// `x[items]`.
Array subscript(const Array& x, const std::vector<Subscript>& items,
                const Lookahead& lookahead = {});
/// What x would be after `x[items] = value`.
Array assigned(const Array& x, const std::vector<Subscript>& items, const Array& value,
               const Lookahead& lookahead = {});
Array take(const Array& x, const Array& indices, std::optional<std::int64_t> axis = {});
Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis = -1);
std::vector<Array> nonzero(const Array& x, const Lookahead& lookahead = {});

Array isin(const Array& x, const Array& members, const Lookahead& lookahead = {});
Array interp(const Array& x, const Array& xp, const Array& fp,
             const std::optional<Array>& left = {}, const std::optional<Array>& right = {});
/// `closed` is the edge that a bin includes.
Array digitize(const Array& x, const Array& bins, Side closed = Side::left);

/// The bins along one axis: their edges, or else so many even ones, by default over all values.
struct Bins {
  std::int64_t count = 10;
  std::optional<std::pair<double, double>> range{};
  std::optional<Array> edges{};
};
struct HistogramOptions {
  std::optional<Array> weights{};
  bool density = false;
};
struct Histogram {
  Array counts;
  std::vector<Array> edges;  ///< For each axis.
};
Histogram histogram(const Array& x, const Bins& bins = {}, const HistogramOptions& options = {});
Histogram histogram2d(const Array& x, const Array& y, const Bins& x_bins = {},
                      const Bins& y_bins = {}, const HistogramOptions& options = {});
Array bincount(const Array& x, const std::optional<Array>& weights = {}, std::int64_t minlength = 0,
               const Lookahead& lookahead = {});
/// These two take only `axis` and `keepdims` from their options.
Array average(const Array& x, const Array& weights, const ReduceOptions& options = {});
Array ptp(const Array& x, const ReduceOptions& options = {});

Array group_sum(const Array& x, const Array& labels, const GroupOptions& options = {},
                const Lookahead& lookahead = {});
Array group_mean(const Array& x, const Array& labels, const GroupOptions& options = {},
                 const Lookahead& lookahead = {});
Array group_min(const Array& x, const Array& labels, const GroupOptions& options = {},
                const Lookahead& lookahead = {});
Array group_max(const Array& x, const Array& labels, const GroupOptions& options = {},
                const Lookahead& lookahead = {});
Array group_std(const Array& x, const Array& labels, const GroupOptions& options = {},
                const Lookahead& lookahead = {});
Array group_count(const Array& x, const Array& labels, const GroupOptions& options = {},
                  const Lookahead& lookahead = {});

/// Of an input, or a view of one, that has CF's `units` and perhaps a `calendar`.
Array year(const Array& time);
Array month(const Array& time);
Array day(const Array& time);
Array dayofyear(const Array& time);

}  // namespace headrace
#pragma GCC visibility pop
