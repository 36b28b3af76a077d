#include "functions/registry/function.hpp"
#include "functions/signal/filter_design.hpp"
#include "functions/signal/filtering.hpp"
#include "functions/signal/spectra.hpp"
#include "functions/signal/tapers.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"

namespace headrace::fn {
namespace {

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
  const auto roots = butter(to_integer(args["N"]), args.reals("Wn"),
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
      to_integer(args["numtaps"]), args.reals("cutoff"),
      {args.optional("window", to_taper).value_or(Taper{}),
       args.optional("pass_zero", passes_zero).value_or(true),
       args.optional("scale", to_bool).value_or(true), args.optional("fs", to_real).value_or(2)}));
}

Value call_iirnotch(Args args) {
  const auto both = iirnotch(args.real("w0"), args.real("Q"), args.real("fs"));
  return tuple_of({line_of(both[0]), line_of(both[1])});
}

Transfer transfer_of(Args args) { return {args.node("b"), args.node("a"), args.evaluator()}; }

Value call_lfilter(Args args) {
  const auto delays = args.optional_node("zi");
  if (!delays) return {lfilter(transfer_of(args), args.node("x"), args.integer("axis"))};
  const auto both = lfilter(transfer_of(args), args.node("x"), args.integer("axis"), delays);
  return tuple_of({{both[0]}, {both[1]}});
}

FiltfiltOptions filtfilt_options(Args args) {
  using enum FiltfiltOptions::Extension;
  const auto kind = args.optional("padtype", [](const Value& value) {
    return to_choice<FiltfiltOptions::Extension>(
        value, {{"odd", odd}, {"even", even}, {"constant", constant}});
  });
  return {args.integer("axis"), kind.value_or(none), args.optional("padlen", to_integer)};
}

Value call_filtfilt(Args args) {
  if (to_choice<bool>(args["method"], {{"pad", true}, {"gust", false}}))
    return {filtfilt(transfer_of(args), args.node("x"), filtfilt_options(args))};
  return {filtfilt_by_gustafsson(transfer_of(args), args.node("x"), args.integer("axis"),
                                 args.optional("irlen", to_integer))};
}

bool is_linear_trend(const Value& value) {
  return to_choice<bool>(value, {{"linear", true}, {"constant", false}, {"l", true}, {"c", false}});
}

Value call_detrend(Args args) {
  const auto x = args.node("data");
  const auto axis = normal_axis(args.integer("axis"), x->shape.size());
  const bool is_linear = is_linear_trend(args["type"]);
  std::set<std::int64_t> ends{x->shape[axis]};
  for (const double point : is_linear ? args.reals("bp") : std::vector<double>()) {
    if (!(point >= 0 && point <= static_cast<double>(x->shape[axis])))
      fail<ProgramError>("a breakpoint is from 0 to {}, not {}", x->shape[axis], point);
    if (point >= 1) ends.insert(static_cast<std::int64_t>(point));
  }
  std::vector<NodePtr> parts;
  parts.reserve(ends.size());
  std::int64_t start = 0;
  for (const auto end : ends)
    parts.push_back(
        detrend(slice_axis(x, axis, {std::exchange(start, end), end}), word_of(axis), is_linear));
  return {concatenate(parts, word_of(axis))};
}

/// Nothing if it names a window instead.
std::vector<double> weights_in(Args args) {
  const auto& window = args["window"];
  if (window.as<None>() != nullptr || names_a_taper(window) || args.node("window")->shape.empty())
    return {};
  auto weights = args.evaluator().reals(args.node("window"), "a window", longest_segment);
  if (args.node("window")->shape.size() != 1 || weights.empty())
    fail<ProgramError>("a window of weights has one axis, and is not empty");
  return weights;
}

Value call_resample_poly(Args args) {
  ResampleOptions options{.axis = args.integer("axis"),
                          .cval = args.optional("cval", to_real).value_or(0)};
  args.optional("padtype", [](const Value& value) {
    return to_choice<int>(value, {{"constant", 0}});
  });
  options.taps = weights_in(args);
  if (options.taps.size() > 1 << 20)
    fail<ProgramError>("a filter cannot have {} taps", options.taps.size());
  if (options.taps.empty())
    options.window = args.optional("window", to_taper).value_or(options.window);
  return {resample_poly(args.node("x"), to_integer(args["up"]), to_integer(args["down"]), options)};
}

SpectrumOptions spectrum_options(Args args) {
  using enum SpectrumOptions::Scaling;
  const auto to_scaling = [](const Value& value) {
    return to_choice<SpectrumOptions::Scaling>(value,
                                               {{"density", density}, {"spectrum", spectrum}});
  };
  const auto is_median = [](const Value& value) {
    return to_choice<bool>(value, {{"mean", false}, {"median", true}});
  };
  // SciPy takes a float, as seconds times a rate often is.
  const auto to_count = [](const Value& value) {
    return to_integer({to_number(to_node(value), DType::int64)});
  };
  const bool names_a_trend = args["detrend"].as<std::string>() != nullptr;
  auto weights = weights_in(args);
  return {args.optional("fs", to_real).value_or(1),
          weights.empty() ? args.optional("window", to_taper) : std::nullopt,
          args.optional("nperseg", to_count),
          args.optional("noverlap", to_count),
          args.optional("nfft", to_count),
          names_a_trend || args.flag("detrend"),
          args.optional("return_onesided", to_bool).value_or(true),
          args.optional("scaling", to_scaling).value_or(density),
          args.integer("axis"),
          names_a_trend && is_linear_trend(args["detrend"]),
          args.optional("average", is_median).value_or(false),
          std::move(weights)};
}

Value pair_of(const Spectra& found) { return tuple_of({{found.frequencies}, {found.power}}); }

Value call_spectrogram(Args args) {
  using enum SpectrogramMode;
  const auto mode = to_choice<SpectrogramMode>(args["mode"], {{"psd", psd},
                                                              {"complex", complex},
                                                              {"magnitude", magnitude},
                                                              {"angle", angle},
                                                              {"phase", phase}});
  const auto found = spectrogram(args.node("x"), spectrum_options(args), mode);
  return tuple_of({{found.frequencies}, {found.times}, {found.power}});
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function signal_rows[] = {
    {"signal.butter", "N, Wn, btype='low', analog=False, output='ba', fs=None -> any",
     "A digital Butterworth filter", call_butter},
    {"signal.coherence",
     "x, y, fs=1.0, window='hann', nperseg=None, noverlap=None, nfft=None, detrend='constant', "
     "axis=-1 -> tuple",
     "The frequencies, and the squared coherence of two signals",
     [](Args a) { return pair_of(coherence(a.node("x"), a.node("y"), spectrum_options(a))); }},
    {"signal.csd",
     "x, y, fs=1.0, window='hann', nperseg=None, noverlap=None, nfft=None, detrend='constant', "
     "return_onesided=True, scaling='density', axis=-1, average='mean' -> tuple",
     "The frequencies, and the cross spectrum of two signals",
     [](Args a) { return pair_of(csd(a.node("x"), a.node("y"), spectrum_options(a))); }},
    {"signal.detrend", "data, axis=-1, type='linear', bp=0",
     "The signal less its straight line, or its mean", call_detrend},
    {"signal.filtfilt", "b, a, x, axis=-1, padtype='odd', padlen=None, method='pad', irlen=None",
     "The signal through `lfilter` forwards and then backwards", call_filtfilt},
    {"signal.firwin", "numtaps, cutoff, *, window='hamming', pass_zero=True, scale=True, fs=None",
     "The taps of an FIR filter, by the window method", call_firwin},
    {"signal.get_window", "window, Nx, fftbins=True", "The weights of a window",
     [](Args a) {
       return Value{get_window(to_taper(a["window"]), a.integer("Nx"), a.flag("fftbins"))};
     }},
    {"signal.hilbert", "x, N=None, axis=-1", "The analytic signal",
     [](Args a) {
       return Value{hilbert(a.node("x"), a.optional("N", to_integer), a.integer("axis"))};
     }},
    {"signal.iirnotch", "w0, Q, fs=2.0 -> tuple",
     "The b and a of a filter that removes one frequency", call_iirnotch},
    {"signal.lfilter", "b, a, x, axis=-1, zi=None -> any",
     "The signal through a filter with the numerator b and the denominator a", call_lfilter},
    {"signal.lfilter_zi", "b, a", "The delays of `lfilter` after a steady input of ones",
     [](Args a) { return line_of(transfer_of(a).steady_delays()); }},
    {"signal.resample_poly",
     "x, up, down, axis=0, window=('kaiser', 5.0), padtype='constant', cval=None",
     "The signal at up / down times its rate", call_resample_poly},
    {"signal.sosfilt", "sos, x, axis=-1", "The signal through a filter of second-order sections",
     [](Args a) {
       return Value{sosfilt(a.node("sos"), a.node("x"), a.integer("axis"), a.evaluator())};
     }},
    {"signal.sosfiltfilt", "sos, x, axis=-1, padtype='odd', padlen=None",
     "The signal filtered forwards and then backwards",
     [](Args a) {
       return Value{sosfiltfilt(a.node("sos"), a.node("x"), filtfilt_options(a), a.evaluator())};
     }},
    {"signal.spectrogram",
     "x, fs=1.0, window=('tukey', 0.25), nperseg=None, noverlap=None, nfft=None, "
     "detrend='constant', return_onesided=True, scaling='density', axis=-1, mode='psd' -> tuple",
     "The frequencies, the times and the power of each segment", call_spectrogram},
    {"signal.welch",
     "x, fs=1.0, window='hann', nperseg=None, noverlap=None, nfft=None, detrend='constant', "
     "return_onesided=True, scaling='density', axis=-1, average='mean' -> tuple",
     "The frequencies and the power, averaged over segments",
     [](Args a) { return pair_of(welch(a.node("x"), spectrum_options(a))); }},
};

}  // namespace

std::span<const Function> signal_functions() { return signal_rows; }

}  // namespace headrace::fn
