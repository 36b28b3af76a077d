// Order, selection, groups and dates.
#include "functions/registry/function.hpp"
#include "functions/selection/dates.hpp"
#include "functions/selection/groups.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/membership.hpp"
#include "functions/selection/order.hpp"
#include "functions/selection/quantile.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/term.hpp"

namespace headrace::fn {
namespace {

Value tuple_of_nodes(const std::vector<NodePtr>& nodes) {
  std::vector<Value> items(nodes.size());
  std::ranges::transform(nodes, items.begin(), [](const NodePtr& node) { return Value{node}; });
  return items.size() == 1 ? items[0] : tuple_of(std::move(items));
}

/// Every kind gives what the stable one does.
template <auto Sort>
Value call_sort(Args args) {
  args.optional("kind", [](const Value& value) {
    return to_choice<int>(value,
                          {{"stable", 0}, {"quicksort", 0}, {"mergesort", 0}, {"heapsort", 0}});
  });
  return {Sort(args.node("a"), args.axis())};
}

Value call_searchsorted(Args args) {
  const auto side = args.optional("side", [](const Value& value) {
    return to_choice<Side>(value, {{"left", Side::left}, {"right", Side::right}});
  });
  return {searchsorted(args.node("a"), args.node("v"), side.value_or(Side::left))};
}

Value call_unique(Args args) {
  const auto x = as_array(args.node("ar"));
  const auto [values, counts] = unique(x, args.evaluator());
  std::vector results{values};
  if (args.flag("return_index")) {
    const auto flat = reshape(x, {-1});
    results.push_back(group_extreme("min", iota(flat->shape[0]),
                                    searchsorted(values, flat, Side::left), values->shape[0]));
  }
  if (args.flag("return_inverse")) results.push_back(searchsorted(values, x, Side::left));
  if (args.flag("return_counts")) results.push_back(counts);
  return tuple_of_nodes(results);
}

template <bool SkipsNan>
QuantileOptions quantile_options(Args args) {
  using enum QuantileOptions::Method;
  const auto method = args.optional("method", [](const Value& value) {
    return to_choice<QuantileOptions::Method>(value, {{"linear", linear},
                                                      {"lower", lower},
                                                      {"higher", higher},
                                                      {"nearest", nearest},
                                                      {"midpoint", midpoint}});
  });
  return {args.axes(), args.flag("keepdims"), method.value_or(linear), SkipsNan};
}

template <auto Function, bool SkipsNan>
Value call_quantile(Args args) {
  return {Function(args.node("a"), args.node("q"), quantile_options<SkipsNan>(args))};
}

Value call_nonzero(Args args) {
  const auto indices = nonzero(args.node("a"), args.evaluator());
  return indices.size() == 1 ? tuple_of(std::vector{Value{indices[0]}}) : tuple_of_nodes(indices);
}

Bins bins_of(const std::optional<Value>& bins, const std::optional<Value>& range,
             Evaluator& evaluator) {
  Bins result;
  if (bins && bins->as<std::string>() != nullptr)
    fail<ProgramError>("bins are a count or their edges; rules such as {} are not supported",
                       kind_name(*bins));
  if (bins && !to_node(*bins)->shape.empty()) result.edges = to_node(*bins);
  if (bins && !result.edges)
    result.count = is_integer(to_node(*bins)->dtype) ? evaluator.integers(to_node(*bins))[0]
                                                     : to_integer(*bins);
  if (!range || range->as<None>() != nullptr) return result;
  const auto ends = unpack(*range);
  if (ends.size() != 2 || !to_node(ends[0])->shape.empty() || !to_node(ends[1])->shape.empty())
    fail<ProgramError>("a range is two numbers");
  result.low = to_node(ends[0]);
  result.high = to_node(ends[1]);
  return result;
}

Value call_histogram(Args args, const std::vector<NodePtr>& values) {
  const auto bins = args.optional("bins", std::identity());
  const auto range = args.optional("range", std::identity());
  std::vector<Bins> each;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto own = [&](const std::optional<Value>& given) {
      const auto* node = given ? given->as<NodePtr>() : nullptr;
      const bool pair =
          given && (node != nullptr ? !(*node)->shape.empty() && (*node)->shape[0] == 2
                                    : unpack(*given).size() == 2);
      return values.size() == 2 && pair ? unpack(*given)[i] : given;
    };
    each.push_back(values.size() == 1 ? bins_of(bins, range, args.evaluator())
                                      : bins_of(own(bins), own(range), args.evaluator()));
  }
  auto [counts, edges] =
      histogram(values, each, args.optional_node("weights"), args.flag("density"));
  edges.insert(edges.begin(), counts);
  return tuple_of_nodes(edges);
}

Value call_average(Args args) {
  const auto [mean, weight] =
      average(args.node("a"), args.optional_node("weights"), {args.axes(), args.flag("keepdims")});
  return args.flag("returned") ? tuple_of_nodes({mean, weight}) : Value{mean};
}

Value call_group(std::string_view name, Args args) {
  return {group(name, args.node("x"), args.node("labels"),
                {args.axes(), args.optional("size", to_integer), args.flag("skipna")},
                args.evaluator())};
}

template <DatePart Part>
Value call_date(Args args) {
  return {date_part(Part, args.node("time"))};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function selection_rows[] = {
    {"argsort", "a, axis=-1, kind=None, *, stable=None",
     "The indices that sort an axis, with equal elements in their order", call_sort<argsort>},
    {"average", "a, axis=None, weights=None, returned=False, *, keepdims=False -> any",
     "The weighted mean", call_average},
    {"bincount", "x, weights=None, minlength=0", "How often each integer occurs",
     [](Args a) {
       return Value{bincount(a.node("x"), a.optional_node("weights"), a.integer("minlength"),
                             a.evaluator())};
     }},
    {"day", "time", "The day of the month of each time", call_date<DatePart::day>},
    {"dayofyear", "time", "The day of the year of each time", call_date<DatePart::dayofyear>},
    {"digitize", "x, bins, right=False", "The number of the bin in which each element lies",
     [](Args a) {
       return Value{
           digitize(a.node("x"), a.node("bins"), a.flag("right") ? Side::right : Side::left)};
     }},
    {"flatnonzero", "a", "The indices of the elements that are not zero, in the flattened array",
     [](Args a) { return Value{flatnonzero(a.node("a"), a.evaluator())}; }},
    {"group_count", "x, labels, axis=None, size=None, skipna=False",
     "How many elements have each label", [](Args a) { return call_group("count", a); }},
    {"group_max", "x, labels, axis=None, size=None, skipna=False",
     "The largest element for each label", [](Args a) { return call_group("max", a); }},
    {"group_mean", "x, labels, axis=None, size=None, skipna=False", "The mean for each label",
     [](Args a) { return call_group("mean", a); }},
    {"group_min", "x, labels, axis=None, size=None, skipna=False",
     "The smallest element for each label", [](Args a) { return call_group("min", a); }},
    {"group_std", "x, labels, axis=None, size=None, skipna=False",
     "The standard deviation for each label", [](Args a) { return call_group("std", a); }},
    {"group_sum", "x, labels, axis=None, size=None, skipna=False", "The sum for each label",
     [](Args a) { return call_group("sum", a); }},
    {"group_var", "x, labels, axis=None, size=None, skipna=False", "The variance for each label",
     [](Args a) { return call_group("var", a); }},
    {"histogram", "a, bins=10, range=None, density=None, weights=None -> tuple",
     "The count in each bin, and the edges of the bins",
     [](Args a) { return call_histogram(a, {a.node("a")}); }},
    {"histogram2d", "x, y, bins=10, range=None, density=None, weights=None -> tuple",
     "The count of pairs in each bin, and the edges along both axes",
     [](Args a) {
       return call_histogram(a, {a.node("x"), a.node("y")});
     }},
    {"hour", "time", "The hour of the day of each time", call_date<DatePart::hour>},
    {"interp", "x, xp, fp, left=None, right=None", "The linear interpolation of points at x",
     [](Args a) {
       return Value{interp(a.node("x"), a.node("xp"), a.node("fp"), a.optional_node("left"),
                           a.optional_node("right"))};
     }},
    {"isin", "element, test_elements, assume_unique=False, invert=False",
     "Whether each element is among some others",
     [](Args a) {
       const Term found = isin(a.node("element"), a.node("test_elements"), a.evaluator());
       return Value{NodePtr(a.flag("invert") ? ~found : found)};
     }},
    {"median", "a, axis=None, *, keepdims=False", "The median",
     [](Args a) { return Value{median(a.node("a"), quantile_options<false>(a))}; }},
    {"month", "time", "The month of each time, from 1", call_date<DatePart::month>},
    {"nanmedian", "a, axis=None, *, keepdims=False", "The median, skipping NaNs",
     [](Args a) { return Value{median(a.node("a"), quantile_options<true>(a))}; }},
    {"nanpercentile", "a, q, axis=None, *, method='linear', keepdims=False",
     "The percentiles, skipping NaNs", call_quantile<percentile, true>},
    {"nanquantile", "a, q, axis=None, *, method='linear', keepdims=False",
     "The quantiles, skipping NaNs", call_quantile<quantile, true>},
    {"nonzero", "a -> tuple", "For each axis, the indices of the elements that are not zero",
     call_nonzero},
    {"percentile", "a, q, axis=None, *, method='linear', keepdims=False",
     "The values below which q percent of the elements lie", call_quantile<percentile, false>},
    {"ptp", "a, axis=None, *, keepdims=False", "The largest element less the smallest",
     [](Args a) {
       return Value{ptp(a.node("a"), {a.axes(), a.flag("keepdims")})};
     }},
    {"quantile", "a, q, axis=None, *, method='linear', keepdims=False",
     "The values below which the share q of the elements lies", call_quantile<quantile, false>},
    {"searchsorted", "a, v, side='left'", "Where each of v belongs in the sorted a",
     call_searchsorted},
    {"sort", "a, axis=-1, kind=None, *, stable=None", "The array, sorted along an axis",
     call_sort<fn::sort>},
    {"take", "a, indices, axis=None", "The elements at some indices along an axis",
     [](Args a) { return Value{take(a.node("a"), a.node("indices"), a.axis())}; }},
    {"take_along_axis", "arr, indices, axis=-1",
     "The elements at indices that differ from line to line",
     [](Args a) {
       return Value{take_along_axis(a.node("arr"), a.node("indices"), a.integer("axis"))};
     }},
    {"unique", "ar, return_index=False, return_inverse=False, return_counts=False -> any",
     "The distinct values, in order", call_unique},
    {"year", "time", "The year of each time", call_date<DatePart::year>},
};

}  // namespace

std::span<const Function> selection_functions() { return selection_rows; }

}  // namespace headrace::fn
