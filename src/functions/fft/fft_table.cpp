#include "functions/fft/transforms.hpp"
#include "functions/registry/function.hpp"

namespace headrace::fn {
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
                    {args.optional("n", to_integer), args.integer("axis"), norm_of(args)})};
}

template <Way Which>
Value call_fftn(Args args) {
  return {transform_axes(Which, args.node("a"),
                         {args.optional("s", to_shape), args.axes("axes"), norm_of(args)})};
}

template <auto Frequencies>
Value call_fftfreq(Args args) {
  const auto spacing = args.optional_node("d");
  return {Frequencies(to_integer(args["n"]), spacing ? spacing : number(1.0))};
}

Value call_next_fast_len(Args args) {
  const auto least = args.integer("target");
  if (least < 0) fail<ProgramError>("a length cannot be {}", least);
  check_shape({least});
  return {whole_number(
      least == 0 ? 0 : next_fast_len(least, args.flag("real") ? Shape{3, 5} : Shape{3, 5, 7, 11}))};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function fft_rows[] = {
    {"hamming", "M", "The Hamming window",
     [](Args a) { return Value{hamming(to_integer(a["M"]))}; }},
    {"hanning", "M", "The Hann window", [](Args a) { return Value{hanning(to_integer(a["M"]))}; }},
    {"fft.fft", "a, n=None, axis=-1, norm=None", "The discrete Fourier transform along one axis",
     call_fft<Way::forward>},
    {"fft.fft2", "a, s=None, axes=(-2, -1), norm=None", "The transform over two axes",
     call_fftn<Way::forward>},
    {"fft.fftfreq", "n, d=1.0", "The frequencies of the result of fft", call_fftfreq<fftfreq>},
    {"fft.fftn", "a, s=None, axes=None, norm=None", "The transform over several axes",
     call_fftn<Way::forward>},
    {"fft.fftshift", "x, axes=None", "A spectrum with its zero frequency moved to the middle",
     [](Args a) { return Value{fftshift(a.node("x"), a.axes("axes"))}; }},
    {"fft.ifft", "a, n=None, axis=-1, norm=None", "The inverse of fft", call_fft<Way::inverse>},
    {"fft.ifft2", "a, s=None, axes=(-2, -1), norm=None", "The inverse of fft2",
     call_fftn<Way::inverse>},
    {"fft.ifftn", "a, s=None, axes=None, norm=None", "The inverse of fftn",
     call_fftn<Way::inverse>},
    {"fft.ifftshift", "x, axes=None", "The inverse of fftshift",
     [](Args a) { return Value{ifftshift(a.node("x"), a.axes("axes"))}; }},
    {"fft.irfft", "a, n=None, axis=-1, norm=None", "The inverse of rfft", call_fft<Way::to_real>},
    {"fft.irfft2", "a, s=None, axes=(-2, -1), norm=None", "The inverse of rfft2",
     call_fftn<Way::to_real>},
    {"fft.irfftn", "a, s=None, axes=None, norm=None", "The inverse of rfftn",
     call_fftn<Way::to_real>},
    {"fft.next_fast_len", "target, real=False",
     "The least length from target on whose transform is fast", call_next_fast_len},
    {"fft.rfft", "a, n=None, axis=-1, norm=None",
     "The transform of real numbers along one axis, without its negative frequencies",
     call_fft<Way::from_real>},
    {"fft.rfft2", "a, s=None, axes=(-2, -1), norm=None",
     "The transform of real numbers over two axes", call_fftn<Way::from_real>},
    {"fft.rfftfreq", "n, d=1.0", "The frequencies of the result of rfft", call_fftfreq<rfftfreq>},
    {"fft.rfftn", "a, s=None, axes=None, norm=None",
     "The transform of real numbers over several axes", call_fftn<Way::from_real>},
};

}  // namespace

std::span<const Function> fft_functions() { return fft_rows; }

}  // namespace headrace::fn
