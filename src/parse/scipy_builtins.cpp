#include "functions/ndimage/filters.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/signal/filter_design.hpp"
#include "functions/signal/spectra.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"
#include "parse/tables.hpp"

namespace headrace::parse {
namespace {

using namespace graph;
using namespace fn;

std::vector<double> reals_of(Args args, std::string_view name) {
  return args.evaluator().reals(args.node(name), name);
}

Weights weights_of(Args args, std::string_view name) {
  return Weights::of(args.node(name), args.evaluator());
}

std::vector<Boundary> to_modes(const Value& value) {
  using enum Boundary;
  std::vector<Boundary> modes;
  for (const auto& item : value.items() != nullptr ? *value.items() : std::vector{value}) {
    modes.push_back(to_choice<Boundary>(item, {{"reflect", reflect},
                                               {"constant", constant},
                                               {"nearest", nearest},
                                               {"mirror", mirror},
                                               {"wrap", wrap},
                                               {"grid-mirror", reflect},
                                               {"grid-constant", constant},
                                               {"grid-wrap", wrap}}));
  }
  return modes;
}

FilterOptions filter_options(Args args) {
  return {args.axes("axes"),
          args.optional("mode", to_modes).value_or(std::vector{Boundary::reflect}),
          args.optional("cval", to_real).value_or(0),
          args.optional("origin", to_shape).value_or(Shape{0}), args.optional("output", to_dtype)};
}

FilterOptions line_options(Args args) {
  auto options = filter_options(args);
  options.axes = args.integer("axis", -1);
  return options;
}

template <auto Options>
Value call_gaussian(Args args) {
  const GaussianOptions gaussian{args.optional("order", to_shape).value_or(Shape{0}),
                                 args.optional("truncate", to_real).value_or(4),
                                 args.optional("radius", to_shape).value_or(Shape{})};
  return {gaussian_filter(args.node("input"), reals_of(args, "sigma"), gaussian, Options(args))};
}

template <auto Options>
Value call_uniform(Args args) {
  return {uniform_filter(args.node("input"), args.optional("size", to_shape).value_or(Shape{3}),
                         Options(args))};
}

template <Pick Which, auto Options>
Value call_rank(Args args) {
  if (args.optional_node("footprint"))
    return {rank_filter(Which, args.node("input"), weights_of(args, "footprint"), Options(args))};
  const auto size = args.optional("size", to_shape);
  if (!size) fail<ProgramError>("this filter needs a size or a footprint");
  return {rank_filter(Which, args.node("input"), *size, Options(args))};
}

template <Weighing Way, auto Function, auto Options>
Value call_weigh(Args args) {
  return {Function(Way, args.node("input"), weights_of(args, "weights"), Options(args))};
}

template <Pick Which>
Value call_morphology(Args args) {
  const auto structure =
      args.optional_node("structure") ? std::optional(weights_of(args, "structure")) : std::nullopt;
  const auto options = filter_options(args);
  const auto result = binary_morphology(
      Which, args.node("input"), structure, args.optional_node("mask"),
      {options.axes, args.integer("iterations", 1), args.flag("border_value"), options.origin});
  return {cast(result, options.output.value_or(DType::boolean))};
}

Taper to_taper(const Value& value) {
  const auto* items = value.items();
  const auto* name =
      (items != nullptr && items->size() == 2 ? items->front() : value).as<std::string>();
  if (name == nullptr || (*name == "kaiser" || *name == "tukey") != (items != nullptr))
    fail<ProgramError>("a window is a name such as 'hamming', or ('kaiser', beta), not {}",
                       kind_name(value));
  return {*name, items != nullptr ? to_real(items->back()) : 0};
}

Band to_band(const Value& value) {
  using enum Band;
  return to_choice<Band>(value, {{"lowpass", lowpass},
                                 {"highpass", highpass},
                                 {"bandpass", bandpass},
                                 {"bandstop", bandstop},
                                 {"low", lowpass},
                                 {"high", highpass},
                                 {"band", bandpass},
                                 {"stop", bandstop},
                                 {"lp", lowpass},
                                 {"hp", highpass},
                                 {"bp", bandpass},
                                 {"bs", bandstop}});
}

template <class T>
Value line_of(const std::vector<T>& values) {
  return {literal(values, {std::ssize(values)})};
}

Value call_butter(Args args) {
  if (args.flag("analog")) fail<ProgramError>("butter designs only digital filters");
  const auto roots = butter(to_integer(args["N"]), reals_of(args, "Wn"),
                            args.optional("btype", to_band).value_or(Band::lowpass),
                            args.optional("fs", to_real).value_or(2));
  const bool sections =
      args.optional("output",
                    [](const Value& value) {
                      return to_choice<bool>(value, {{"sos", true}, {"ba", false}});
                    })
          .value_or(false);
  if (!sections) return tuple_of({line_of(roots.numerator()), line_of(roots.denominator())});
  const auto sos = roots.sections();
  return {literal(sos, {std::ssize(sos) / 6, 6})};
}

Value call_firwin(Args args) {
  const auto passes_zero = [](const Value& value) {
    return value.as<std::string>() == nullptr
               ? to_bool(value)
               : to_band(value) == Band::lowpass || to_band(value) == Band::bandstop;
  };
  return line_of(firwin(
      to_integer(args["numtaps"]), reals_of(args, "cutoff"),
      {args.optional("window", to_taper).value_or(Taper{}),
       args.optional("pass_zero", passes_zero).value_or(true),
       args.optional("scale", to_bool).value_or(true), args.optional("fs", to_real).value_or(2)}));
}

Value call_sosfiltfilt(Args args) {
  using enum FiltfiltOptions::Extension;
  const auto kind = args.optional("padtype", [](const Value& value) {
    return to_choice<FiltfiltOptions::Extension>(
        value, {{"odd", odd}, {"even", even}, {"constant", constant}});
  });
  return {sosfiltfilt(args.node("sos"), args.node("x"),
                      {args.integer("axis", -1), kind.value_or(args.has("padtype") ? none : odd),
                       args.optional("padlen", to_integer)},
                      args.evaluator())};
}

Value call_resample_poly(Args args) {
  ResampleOptions options{.axis = args.integer("axis", 0),
                          .cval = args.optional("cval", to_real).value_or(0)};
  args.optional("padtype", [](const Value& value) {
    return to_choice<int>(value, {{"constant", 0}});
  });
  if (const auto window = args.optional("window", std::identity())) {
    const auto* items = window->items();
    if (window->as<std::string>() != nullptr ||
        (items != nullptr && !items->empty() && items->front().as<std::string>() != nullptr)) {
      options.window = to_taper(*window);
    } else {
      options.taps = reals_of(args, "window");
      if (args.node("window")->shape.size() != 1 || options.taps.empty())
        fail<ProgramError>("a window of taps has one axis, and is not empty");
    }
  }
  return {resample_poly(args.node("x"), to_integer(args["up"]), to_integer(args["down"]), options)};
}

SpectrumOptions spectrum_options(Args args) {
  using enum SpectrumOptions::Scaling;
  const auto removes_mean = [](const Value& value) {
    return value.as<std::string>() != nullptr ? to_choice<bool>(value, {{"constant", true}})
                                              : to_bool(value);
  };
  const auto to_scaling = [](const Value& value) {
    return to_choice<SpectrumOptions::Scaling>(value,
                                               {{"density", density}, {"spectrum", spectrum}});
  };
  return {args.optional("fs", to_real).value_or(1),
          args.optional("window", to_taper),
          args.optional("nperseg", to_integer),
          args.optional("noverlap", to_integer),
          args.optional("nfft", to_integer),
          args.optional("detrend", removes_mean).value_or(!args.has("detrend")),
          args.optional("return_onesided", to_bool).value_or(true),
          args.optional("scaling", to_scaling).value_or(density),
          args.integer("axis", -1)};
}

Value call_welch(Args args) {
  const auto found = welch(args.node("x"), spectrum_options(args));
  return tuple_of({{found.frequencies}, {found.power}});
}

Value call_spectrogram(Args args) {
  const auto found = spectrogram(args.node("x"), spectrum_options(args));
  return tuple_of({{found.frequencies}, {found.times}, {found.power}});
}

constexpr std::string_view by_segments =
    "x fs? window? nperseg? noverlap? nfft? detrend? return_onesided? scaling? axis?";
constexpr std::string_view by_rank = "input size? footprint? output? mode? cval? origin? * axes?";
constexpr std::string_view by_line = "input size axis? output? mode? cval? origin?";
constexpr std::string_view by_weights = "input weights output? mode? cval? origin? * axes?";
constexpr std::string_view by_line_weights = "input weights axis? output? mode? cval? origin?";
constexpr std::string_view by_structure =
    "input structure? iterations? mask? output? border_value? origin? brute_force? * axes?";

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Builtin scipy_rows[] = {
    {"ndimage.binary_dilation", by_structure, call_morphology<Pick::maximum>},
    {"ndimage.binary_erosion", by_structure, call_morphology<Pick::minimum>},
    {"ndimage.convolve", by_weights, call_weigh<Weighing::convolve, weigh, filter_options>},
    {"ndimage.convolve1d", by_line_weights, call_weigh<Weighing::convolve, weigh1d, line_options>},
    {"ndimage.correlate", by_weights, call_weigh<Weighing::correlate, weigh, filter_options>},
    {"ndimage.correlate1d", by_line_weights,
     call_weigh<Weighing::correlate, weigh1d, line_options>},
    {"ndimage.gaussian_filter", "input sigma order? output? mode? cval? truncate? * radius? axes?",
     call_gaussian<filter_options>},
    {"ndimage.gaussian_filter1d",
     "input sigma axis? order? output? mode? cval? truncate? * radius?",
     call_gaussian<line_options>},
    {"ndimage.laplace", "input output? mode? cval? * axes?",
     [](Args a) { return Value{laplace(a.node("input"), filter_options(a))}; }},
    {"ndimage.maximum_filter", by_rank, call_rank<Pick::maximum, filter_options>},
    {"ndimage.maximum_filter1d", by_line, call_rank<Pick::maximum, line_options>},
    {"ndimage.median_filter", by_rank, call_rank<Pick::median, filter_options>},
    {"ndimage.minimum_filter", by_rank, call_rank<Pick::minimum, filter_options>},
    {"ndimage.minimum_filter1d", by_line, call_rank<Pick::minimum, line_options>},
    {"ndimage.sobel", "input axis? output? mode? cval?",
     [](Args a) {
       return Value{sobel(a.node("input"), a.integer("axis", -1), filter_options(a))};
     }},
    {"ndimage.uniform_filter", "input size? output? mode? cval? origin? * axes?",
     call_uniform<filter_options>},
    {"ndimage.uniform_filter1d", by_line, call_uniform<line_options>},
    {"signal.butter", "N Wn btype? analog? output? fs?", call_butter},
    {"signal.firwin", "numtaps cutoff * window? pass_zero? scale? fs?", call_firwin},
    {"signal.resample_poly", "x up down axis? window? padtype? cval?", call_resample_poly},
    {"signal.sosfilt", "sos x axis?",
     [](Args a) {
       return Value{sosfilt(a.node("sos"), a.node("x"), a.integer("axis", -1), a.evaluator())};
     }},
    {"signal.sosfiltfilt", "sos x axis? padtype? padlen?", call_sosfiltfilt},
    {"signal.spectrogram", by_segments, call_spectrogram},
    {"signal.welch", by_segments, call_welch},
};

}  // namespace

std::span<const Builtin> scipy_builtins() { return scipy_rows; }

}  // namespace headrace::parse
