#include "functions/numpy/scan.hpp"
#include "functions/registry/function.hpp"
#include "functions/signal/filter_design.hpp"
#include "functions/signal/spectra.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"

namespace headrace::fn {
namespace {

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

Value call_sosfiltfilt(Args args) {
  using enum FiltfiltOptions::Extension;
  const auto kind = args.optional("padtype", [](const Value& value) {
    return to_choice<FiltfiltOptions::Extension>(
        value, {{"odd", odd}, {"even", even}, {"constant", constant}});
  });
  return {
      sosfiltfilt(args.node("sos"), args.node("x"),
                  {args.integer("axis"), kind.value_or(none), args.optional("padlen", to_integer)},
                  args.evaluator())};
}

Value call_resample_poly(Args args) {
  ResampleOptions options{.axis = args.integer("axis"),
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
      options.taps = args.reals("window");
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
          args.optional("detrend", removes_mean).value_or(false),
          args.optional("return_onesided", to_bool).value_or(true),
          args.optional("scaling", to_scaling).value_or(density),
          args.integer("axis")};
}

Value call_welch(Args args) {
  const auto found = welch(args.node("x"), spectrum_options(args));
  return tuple_of({{found.frequencies}, {found.power}});
}

Value call_spectrogram(Args args) {
  const auto found = spectrogram(args.node("x"), spectrum_options(args));
  return tuple_of({{found.frequencies}, {found.times}, {found.power}});
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function signal_rows[] = {
    {"signal.butter", "N, Wn, btype='low', analog=False, output='ba', fs=None -> any",
     "A digital Butterworth filter", call_butter},
    {"signal.firwin", "numtaps, cutoff, *, window='hamming', pass_zero=True, scale=True, fs=None",
     "The taps of an FIR filter, by the window method", call_firwin},
    {"signal.resample_poly",
     "x, up, down, axis=0, window=('kaiser', 5.0), padtype='constant', cval=None",
     "The signal at up / down times its rate", call_resample_poly},
    {"signal.sosfilt", "sos, x, axis=-1", "The signal through a filter of second-order sections",
     [](Args a) {
       return Value{sosfilt(a.node("sos"), a.node("x"), a.integer("axis"), a.evaluator())};
     }},
    {"signal.sosfiltfilt", "sos, x, axis=-1, padtype='odd', padlen=None",
     "The signal filtered forwards and then backwards", call_sosfiltfilt},
    {"signal.spectrogram",
     "x, fs=1.0, window=('tukey', 0.25), nperseg=None, noverlap=None, nfft=None, "
     "detrend='constant', return_onesided=True, scaling='density', axis=-1 -> tuple",
     "The frequencies, the times and the power of each segment", call_spectrogram},
    {"signal.welch",
     "x, fs=1.0, window='hann', nperseg=None, noverlap=None, nfft=None, detrend='constant', "
     "return_onesided=True, scaling='density', axis=-1 -> tuple",
     "The frequencies and the power, averaged over segments", call_welch},
};

}  // namespace

std::span<const Function> signal_functions() { return signal_rows; }

}  // namespace headrace::fn
