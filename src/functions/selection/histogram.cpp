#include "core/errors.hpp"
#include "functions/numpy/differences.hpp"
#include "functions/selection/groups.hpp"

#include "functions/numpy/layout.hpp"
#include "functions/selection/order.hpp"
#include "graph/alignment.hpp"

namespace headrace::fn {
namespace {

struct Binned {
  NodePtr edges;
  Term bin;     ///< Of each value that is inside.
  Term inside;  ///< The last bin includes its upper edge.
};

Binned by_edges(const NodePtr& x, const NodePtr& given) {
  if (given->shape.size() != 1 || given->shape[0] < 2)
    fail<ProgramError>("bins are a count, or two or more edges, not an array of {}",
                       to_string(given->shape));
  const auto edges = guarded(given, Term(index(given, {Slice{1}})) < index(given, {Slice{0, -1}}),
                             "the edges of bins must not fall");
  return {edges, minimum(Term(searchsorted(edges, x, Side::right)) - 1, given->shape[0] - 2),
          (Term(x) >= index(edges, {0})) & (Term(x) <= index(edges, {-1}))};
}

std::pair<NodePtr, NodePtr> range_of(const NodePtr& x, const Bins& bins) {
  if (bins.low && bins.low->as<Constant>() != nullptr && bins.high->as<Constant>() != nullptr) {
    const double low = ops::to_double(bins.low->as<Constant>()->value);
    const double high = ops::to_double(bins.high->as<Constant>()->value);
    if (!(low <= high && std::isfinite(high - low)))
      fail<ProgramError>("the range from {} to {} is not finite and rising", low, high);
    return low == high ? std::pair(number(low - 0.5), number(high + 0.5))
                       : std::pair(bins.low, bins.high);
  }
  if (!bins.low && element_count(x->shape) == 0) return {number(0.0), number(1.0)};
  const auto end = [&](const NodePtr& given, const char* name) {
    const auto value = given ? given : reduce(name, x, {});
    return Term(is_inexact(value->dtype) ? value : cast(value, DType::float64));
  };
  const auto [low, high] = std::pair(end(bins.low, "min"), end(bins.high, "max"));
  const auto sound = (low <= high) & ufunc("isfinite", {low}) & ufunc("isfinite", {high});
  const Term checked =
      guarded(low, ~sound,
              "a histogram's range is not finite and rising; if the values hold NaNs, give range=");
  return {where(equal(low, high), checked - 0.5, checked),
          where(equal(low, high), high + 0.5, high)};
}

/// Arithmetic finds the bin to within one, and the edges as they were rounded then decide.
Binned evenly(const NodePtr& x, const Bins& bins, bool edges_like_values) {
  if (bins.count < 1 || !is_addressable({bins.count}))
    fail<ProgramError>("there cannot be {} bins", bins.count);
  const auto range = range_of(x, bins);
  const auto& [low, high] = range;
  auto dtype =
      edges_like_values ? common_dtype({low, high, x}) : common_dtype({low, high, number(0.0)});
  if (!is_inexact(dtype)) dtype = DType::float64;
  const auto edges = linspace(low, high, bins.count + 1, {.dtype = dtype});
  const auto values = Term(x).as(common_dtype({x, edges}));
  const auto [first, last] = std::pair<Term, Term>(cast(low, dtype), cast(high, dtype));
  const auto scale = static_cast<double>(bins.count) / (last.as(DType::float64) - first);
  const auto guess = within(truncated((values.as(DType::float64) - first) * scale, DType::int64), 0,
                            bins.count - 1);
  const auto edge = [&](const Term& number) {
    return linspace_at(number, range.first, range.second, bins.count + 1, {.dtype = dtype});
  };
  const auto above = (values >= edge(guess + 1)).as(DType::int64);
  return {edges, minimum(guess + above - (values < edge(guess)), bins.count - 1),
          (values >= first) & (values <= last)};
}

}  // namespace

Histogram histogram(const std::vector<NodePtr>& values, const std::vector<Bins>& bins,
                    const NodePtr& weights, bool density) {
  Histogram result;
  Shape shape;
  NodePtr labels;
  if (weights) require_aligned({values[0], weights});
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i]->shape != values[0]->shape || (weights && weights->shape != values[0]->shape) ||
        is_complex(values[i]->dtype))
      fail<ProgramError>("a histogram takes real values, and weights, of one shape");
    const auto x = values.size() > 1                    ? cast(values[i], common_dtype(values))
                   : values[i]->dtype == DType::boolean ? cast(values[i], DType::uint8)
                                                        : as_array(values[i]);
    const auto binned =
        bins[i].edges ? by_edges(x, bins[i].edges) : evenly(x, bins[i], values.size() == 1);
    result.edges.push_back(binned.edges);
    shape.push_back(binned.edges->shape[0] - 1);
    // A negative label stays so.
    labels =
        where(binned.inside, labels ? Term(labels) * shape.back() + binned.bin : binned.bin, -1);
  }
  check_shape(shape);
  Term counts = reshape(count_labels(labels, element_count(shape), weights), shape);
  if (values.size() > 1 || weights)
    counts = counts.as(values.size() > 1 ? DType::float64 : weights->dtype);
  if (density) {
    const Term total = reduce("sum", counts, {});
    for (std::size_t i = 0; i < shape.size(); ++i)
      counts =
          counts / along_axis(cast(diff(result.edges[i], 1, 0), DType::float64), i, shape.size());
    counts = counts / total;
  }
  result.counts = counts;
  return result;
}

}  // namespace headrace::fn
