#include "functions/fft/transforms.hpp"
#include "parse/tables.hpp"

namespace headrace::parse {
namespace {

using namespace graph;
using namespace fn;
using Way = Fourier::Kind;

FftNorm norm_of(Args args) {
  using enum FftNorm;
  const auto named = [](const Value& value) {
    return to_choice<FftNorm>(value,
                              {{"backward", backward}, {"ortho", ortho}, {"forward", forward}});
  };
  return args.optional("norm", named).value_or(backward);
}

template <Way Which>
Value call_fft(Args args) {
  return {transform(Which, args.node("a"),
                    {args.optional("n", to_integer), args.integer("axis", -1), norm_of(args)})};
}

template <Way Which>
Value call_fftn(Args args) {
  return {transform_axes(Which, args.node("a"),
                         {args.optional("s", to_shape), args.axes("axes"), norm_of(args)})};
}

template <Way Which>
Value call_fft2(Args args) {
  return {transform_axes(Which, args.node("a"),
                         {args.optional("s", to_shape),
                          args.has("axes") ? args.axes("axes") : Axes{-2, -1}, norm_of(args)})};
}

template <auto Frequencies>
Value call_fftfreq(Args args) {
  const auto spacing = args.optional_node("d");
  return {Frequencies(to_integer(args["n"]), spacing ? spacing : number(1.0))};
}

constexpr std::string_view along_one = "a n? axis? norm?";
constexpr std::string_view along_several = "a s? axes? norm?";

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Builtin fft_rows[] = {
    {"hamming", "M", [](Args a) { return Value{hamming(to_integer(a["M"]))}; }},
    {"hanning", "M", [](Args a) { return Value{hanning(to_integer(a["M"]))}; }},
    {"fft.fft", along_one, call_fft<Way::forward>},
    {"fft.fft2", along_several, call_fft2<Way::forward>},
    {"fft.fftfreq", "n d?", call_fftfreq<fftfreq>},
    {"fft.fftn", along_several, call_fftn<Way::forward>},
    {"fft.fftshift", "x axes?",
     [](Args a) { return Value{fftshift(a.node("x"), a.axes("axes"))}; }},
    {"fft.ifft", along_one, call_fft<Way::inverse>},
    {"fft.ifft2", along_several, call_fft2<Way::inverse>},
    {"fft.ifftn", along_several, call_fftn<Way::inverse>},
    {"fft.ifftshift", "x axes?",
     [](Args a) { return Value{ifftshift(a.node("x"), a.axes("axes"))}; }},
    {"fft.irfft", along_one, call_fft<Way::to_real>},
    {"fft.irfft2", along_several, call_fft2<Way::to_real>},
    {"fft.irfftn", along_several, call_fftn<Way::to_real>},
    {"fft.rfft", along_one, call_fft<Way::from_real>},
    {"fft.rfft2", along_several, call_fft2<Way::from_real>},
    {"fft.rfftfreq", "n d?", call_fftfreq<rfftfreq>},
    {"fft.rfftn", along_several, call_fftn<Way::from_real>},
};

}  // namespace

std::span<const Builtin> fft_builtins() { return fft_rows; }

}  // namespace headrace::parse
