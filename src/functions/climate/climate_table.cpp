// Series in time, quantiles of groups, regridding and packing.
#include "functions/climate/order_statistics.hpp"
#include "functions/climate/packing.hpp"
#include "functions/climate/regrid.hpp"
#include "functions/climate/series.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/registry/function.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

std::size_t axis_of_series(Args args) { return series_axis(args.node("x"), args.axis()); }

std::string_view statistic_of(Args args) {
  return to_choice<std::string_view>(args["statistic"], {{"mean", "mean"},
                                                         {"sum", "sum"},
                                                         {"min", "min"},
                                                         {"max", "max"},
                                                         {"std", "std"},
                                                         {"var", "var"},
                                                         {"median", "median"},
                                                         {"count", "count"}});
}

Value call_rolling(Args args) {
  const auto length = args.integer("window");
  return {rolling(statistic_of(args), args.node("x"),
                  {axis_of_series(args), length, args.flag("center") ? (length - 1) / 2 : 0,
                   args.optional("min_periods", to_integer).value_or(length), args.real("ddof")})};
}

Value call_resample(Args args) {
  const auto* frequency = args["freq"].as<std::string>();
  if (frequency == nullptr)
    fail<ProgramError>(
        "a frequency is a string such as 'MS', not {}; for a signal, there is resample_poly",
        kind_name(args["freq"]));
  return {resample(statistic_of(args), args.node("x"), axis_of_series(args), *frequency,
                   args.flag("skipna"), args.evaluator())};
}

Value call_group_quantile(Args args) {
  return {group_quantile(args.node("x"), args.node("labels"),
                         args.has("q") ? args.node("q") : nullptr,
                         {args.axes(), args.optional("size", to_integer), args.flag("skipna")},
                         {args.integer("window"), args.flag("wrap")}, args.evaluator())};
}

Value call_bfill(Args args) {
  const auto axis = axis_of_series(args);
  const auto x = args.node("x");
  const auto filled =
      flip(fill_forward(flip(x, word_of(axis)), axis, args.optional("limit", to_integer)),
           word_of(axis));
  return {with_axes(filled, *x, axes_of(*x), units_of(*x))};
}

Value call_longest_run(Args args) {
  const auto axis = axis_of_series(args);
  const auto lengths = run_length(args.node("x"), axis);
  return {reduce(lengths->shape[axis] > 0 ? "max" : "sum", lengths, {word_of(axis)})};
}

Value call_trend(Args args) {
  const auto [slope, intercept] =
      trend(args.node("x"), axis_of_series(args), args.optional_node("times"));
  auto both = tuple_of(std::vector<Value>{{slope}, {intercept}});
  std::get<Sequence>(both.held).fields = {"slope", "intercept"};
  return both;
}

Value call_regrid(Args args) {
  if (args["weights"].as<std::string>() != nullptr)
    fail<ProgramError>("weights are an input that is opened from their file, and not its name");
  RegridOptions options{
      args.optional_node("lat"), args.optional_node("lon"),
      to_choice<bool>(args["method"], {{"bilinear", false}, {"conservative", true}}),
      args.optional_node("weights")};
  options.skips_nan =
      args.optional("skipna", to_bool).value_or(options.conserves || options.weights);
  return {regrid(args.node("x"), options, args.evaluator())};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function climate_rows[] = {
    {"bfill", "x, axis=None, limit=None", "Each NaN replaced by the next other value", call_bfill},
    {"ffill", "x, axis=None, limit=None", "Each NaN replaced by the last other value",
     [](Args a) {
       return Value{fill_forward(a.node("x"), axis_of_series(a), a.optional("limit", to_integer))};
     }},
    {"group_median", "x, labels, axis=None, size=None, skipna=False, window=1, wrap=True",
     "The median for each label", call_group_quantile},
    {"group_quantile", "x, labels, q, axis=None, size=None, skipna=False, window=1, wrap=True",
     "The quantiles for each label", call_group_quantile},
    {"longest_run", "x, axis=None", "The most elements in a row that are true", call_longest_run},
    {"pack", "x, dtype='int16'",
     "Floats that an output stores as integers, with a scale and an offset",
     [](Args a) {
       return Value{packed(a.node("x"), a.dtype().value_or(DType::int16), a.evaluator())};
     }},
    {"regrid", "x, lat=None, lon=None, method='bilinear', *, weights=None, skipna=None",
     "Maps on another grid", call_regrid},
    {"resample", "x, freq, statistic='mean', axis=None, skipna=True",
     "A statistic of each day, month or other period", call_resample},
    {"rolling", "x, window, statistic='mean', axis=None, center=False, min_periods=None, ddof=0",
     "A statistic of a moving window", call_rolling},
    {"run_length", "x, axis=None", "How many elements in a row have been true, up to each",
     [](Args a) { return Value{run_length(a.node("x"), axis_of_series(a))}; }},
    {"sliding_window_view", "x, window_shape, axis=None", "Every window, along new last axes",
     [](Args a) {
       return Value{sliding_window_view(a.node("x"), to_shape(a["window_shape"]), a.axes())};
     }},
    {"trend", "x, axis=None, times=None -> tuple",
     "The slope and the intercept of a straight line, skipping NaNs", call_trend},
};

}  // namespace

std::span<const Function> climate_functions() { return climate_rows; }

}  // namespace headrace::fn
