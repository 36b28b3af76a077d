// Convolution with large weights, and deconvolution.
//
// A transform along every axis would need all of the array at once. So the first axis is left as it
// is: the others are transformed frame by frame, and each frequency is convolved along the first.
// The frames then stream through a window as deep as the weights. A long line by itself is
// transformed in overlapping blocks, and so streams too.
#include "functions/fft/transforms.hpp"
#include "functions/imaging/columns.hpp"
#include "functions/ndimage/stencil_kernel.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/registry/function.hpp"

namespace headrace::fn {
namespace {

/// With no more weights than this, a stencil is faster.
constexpr std::int64_t most_stencil_weights = 125;
/// With more along the first axis, that is transformed too.
constexpr std::int64_t most_column_weights = 256;
constexpr std::int64_t most_deconvolutions = 10000;

enum class Overlap : std::uint8_t { full, same, valid };

/// Weights that are ready for any number of arrays of one shape and dtype.
class Convolver {
 public:
  Convolver(const NodePtr& like, const NodePtr& weights, Overlap overlap, AxisSet along,
            Evaluator& evaluator, std::int64_t most_direct = most_stencil_weights)
      : dtype_(like->dtype) {
    for (std::size_t axis = 0; axis < like->shape.size(); ++axis) {
      const auto length = like->shape[axis];
      const auto taps = along[axis] ? weights->shape[axis] : 1;
      const auto lead = overlap == Overlap::full   ? 0
                        : overlap == Overlap::same ? (taps - 1) / 2
                                                   : taps - 1;
      result_.start.push_back(lead);
      result_.extent.push_back(overlap == Overlap::same ? length : length + taps - 1 - 2 * lead);
      if (taps > 1) axes_.push_back(word_of(axis));
    }
    const auto count = element_count(weights->shape);
    if (!axes_.empty() && count <= most_direct && !is_complex(dtype_) &&
        count == element_count(restrict_to(weights->shape, along))) {
      stencil_ = stencil_of(weights->shape, evaluator.reals(weights, "the weights"), overlap);
      return;
    }
    if (axes_.size() > 1 && weights->shape[axes_[0]] <= most_column_weights &&
        like->shape.size() <= 6) {
      column_axis_ = axes_[0];
      axes_.erase(axes_.begin());
    }
    // What wraps around may land on elements that are not wanted.
    for (const auto axis : axes_) {
      const auto taps = weights->shape[axis];
      lengths_.push_back(
          fast_length(std::max(like->shape[axis] + taps - 1 - result_.start[axis], taps)));
    }
    if (axes_.size() == 1 && !column_axis_) {
      const auto taps = weights->shape[axes_[0]];
      const auto block = next_fast_len(std::max<std::int64_t>(4 * taps, 4096), {});
      if (lengths_[0] > 4 * block) std::tie(lengths_[0], hop_) = std::pair(block, block - taps + 1);
    }
    weights_ = axes_.empty() ? weights : kept(spectrum(weights, FftNorm::forward));
  }

  NodePtr operator()(const NodePtr& x) const {
    if (stencil_)
      return apply_stencil(*stencil_, pad(x, widths_, Boundary::constant), dtype_, result_.extent);
    if (axes_.empty()) return Term(x) * weights_;
    if (hop_ > 0) return in_blocks(x);
    auto result = spectrum(x, FftNorm::backward);
    result = column_axis_
                 ? convolve_columns(result, weights_, *column_axis_, result_.start[*column_axis_],
                                    result_.extent[*column_axis_])
                 : NodePtr(Term(result) * weights_);
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const auto axis = axes_[i];
      const auto kind = i + 1 == axes_.size() && !is_complex(dtype_) ? Fourier::Kind::to_real
                                                                     : Fourier::Kind::inverse;
      result = slice_axis(transform(kind, result, {lengths_[i], axis, FftNorm::forward}), axis,
                          {result_.start[axis], result_.start[axis] + result_.extent[axis]});
    }
    return result;
  }

 private:
  Stencil stencil_of(const Shape& shape, const std::vector<double>& values, Overlap overlap) {
    Stencil stencil{.size = shape};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      stencil.before.push_back(shape[axis] - 1 - result_.start[axis]);
      widths_.push_back({0, overlap == Overlap::full ? shape[axis] - 1 : 0});
    }
    for (std::int64_t at = 0; at < std::ssize(values); ++at)
      stencil.taps.push_back({at, values.end()[-1 - at]});
    return stencil;
  }

  /// By the overlap-save method.
  NodePtr in_blocks(const NodePtr& x) const {
    const auto axis = axes_[0];
    const auto block = lengths_[0];
    const auto shared = block - hop_;
    const auto covered = round_up(result_.extent[axis], hop_);
    std::vector<Padding> widths(x->shape.size());
    widths[axis].before = shared - result_.start[axis];
    widths[axis].after = std::max<std::int64_t>(0, covered + result_.start[axis] - x->shape[axis]);
    const auto segments = segments_of(pad(x, widths, Boundary::constant), axis, block, hop_);
    const bool is_real = !is_complex(dtype_);
    const Term spectra = transform(is_real ? Fourier::Kind::from_real : Fourier::Kind::forward,
                                   segments, {block, axis + 1});
    const auto blocks =
        transform(is_real ? Fourier::Kind::to_real : Fourier::Kind::inverse,
                  spectra * expand_dims(weights_, {axis}), {block, axis + 1, FftNorm::forward});
    auto shape = x->shape;
    shape[axis] = covered;
    return slice_axis(reshape(slice_axis(blocks, axis + 1, {shared}), shape), axis,
                      {0, result_.extent[axis]});
  }

  NodePtr spectrum(const NodePtr& x, FftNorm norm) const {
    return transform_axes(is_complex(dtype_) ? Fourier::Kind::forward : Fourier::Kind::from_real, x,
                          {lengths_, axes_, norm});
  }

  DType dtype_;
  Box result_;  ///< Within the full convolution.
  std::optional<Stencil> stencil_;
  std::vector<Padding> widths_;
  std::optional<std::size_t> column_axis_;
  Shape axes_;  ///< Those that are transformed.
  Shape lengths_;
  std::int64_t hop_ = 0;  ///< From block to block, if there are several.
  NodePtr weights_;
};

/// The floats that SciPy's transforms take it as.
NodePtr as_floats(const NodePtr& x) {
  return without_labels(cast(x, x->dtype == DType::float16 ? DType::float32
                                : is_inexact(x->dtype)     ? x->dtype
                                                           : DType::float64));
}

/// Of two arrays of floats, by the call's other arguments.
NodePtr convolved(NodePtr x, NodePtr weights, Args args, std::int64_t most_direct) {
  const auto overlap = to_choice<Overlap>(
      args["mode"], {{"full", Overlap::full}, {"same", Overlap::same}, {"valid", Overlap::valid}});
  const auto rank = x->shape.size();
  if (weights->shape.size() != rank)
    fail<ProgramError>("the shapes {} and {} differ in their number of axes", to_string(x->shape),
                       to_string(weights->shape));
  const auto dtype = common_dtype({x, weights});
  if (element_count(x->shape) == 0 || element_count(weights->shape) == 0)
    return full({0}, number(0.0), dtype);
  const auto along = normal_axes(args.axes("axes"), rank);
  std::array<bool, 2> covers{true, true};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto [a, b] = std::pair(x->shape[axis], weights->shape[axis]);
    if (a == 1 || b == 1) continue;
    if (!along[axis] && a != b)
      fail<ProgramError>("the shapes {} and {} differ along axis {}, which is not convolved",
                         to_string(x->shape), to_string(weights->shape), axis);
    covers = {covers[0] && a >= b, covers[1] && b >= a};
  }
  if (overlap == Overlap::valid && !covers[0] && !covers[1])
    fail<ProgramError>(
        "for the mode 'valid', one array must be at least as long as the other along each axis");
  if (overlap == Overlap::valid
          ? !covers[0]
          : overlap == Overlap::full && element_count(weights->shape) > element_count(x->shape))
    std::swap(x, weights);
  // Along an axis of length one, a convolution is a product that is broadcast.
  auto spanned = along;
  auto shape = x->shape;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] > 1) continue;
    spanned.reset(axis);
    const auto middle = (weights->shape[axis] - 1) / 2;
    if (overlap == Overlap::same) weights = slice_axis(weights, axis, {middle, middle + 1});
    shape[axis] = weights->shape[axis];
  }
  x = broadcast(cast(x, dtype), shape);
  const auto result =
      Convolver(x, cast(weights, dtype), overlap, spanned, args.evaluator(), most_direct)(x);
  return overlap == Overlap::same ? with_axes_of(result, *args.node("in1")) : result;
}

Value call_fftconvolve(Args args) {
  return {convolved(as_floats(args.node("in1")), as_floats(args.node("in2")), args,
                    most_stencil_weights)};
}

/// Unlike fftconvolve, it keeps the operands' dtype.
Value convolved_with(const NodePtr& weights, Args args) {
  const auto x = as_array(args.node("in1"));
  const auto dtype = common_dtype({x, weights});
  const auto floats = [&](const NodePtr& each) { return as_floats(cast(each, dtype)); };
  const auto most_direct = to_choice<std::int64_t>(
      args["method"],
      {{"auto", most_stencil_weights}, {"fft", most_stencil_weights}, {"direct", 1 << 20}});
  const auto result = convolved(floats(x), floats(weights), args, most_direct);
  if (is_inexact(dtype) || element_count(result->shape) == 0) return {cast(result, dtype)};
  const auto largest = [&](const NodePtr& each) {
    return Term(reduce("max", ufunc("abs", {floats(each)}), {}));
  };
  const auto terms = std::min(element_count(x->shape), element_count(weights->shape));
  const auto whole =
      guarded(truncated(ufunc("rint", {result}), DType::int64),
              largest(x) * largest(weights) * terms > 0x1p48,
              "these integers are too large to be convolved exactly; cast them to float64");
  return {narrowed(whole, dtype, "add")};
}

Value call_richardson_lucy(Args args) {
  const Term image = as_floats(args.node("image"));
  const auto psf = args.node("psf");
  if (is_complex(image->dtype) || is_complex(psf->dtype) ||
      psf->shape.size() != image->shape.size() || element_count(psf->shape) == 0)
    fail<ProgramError>(
        "the image and the psf must be real, with as many axes, but their shapes are {} and {}",
        to_string(image->shape), to_string(psf->shape));
  const auto count = args.integer("num_iter");
  if (count < 0 || count > most_deconvolutions)
    fail<ProgramError>("num_iter is from 0 to {}, not {}", most_deconvolutions, count);
  Term estimate = full(image->shape, number(0.5), image->dtype);
  if (element_count(image->shape) == 0) return {estimate};
  auto& evaluator = args.evaluator();
  const auto weights = without_labels(cast(psf, image->dtype));
  const Convolver blur(image, weights, Overlap::same, ~AxisSet(), evaluator);
  const Convolver gather(image, flip(weights, {}), Overlap::same, ~AxisSet(), evaluator);
  const double least = args.optional("filter_epsilon", to_real).value_or(0);
  for (std::int64_t i = 0; i < count; ++i) {
    const Iterating iterating({i + 1, count});
    const auto blurred = Term(blur(estimate)) + 1e-12;
    estimate = estimate *
               gather(least != 0 ? where(blurred < least, 0, image / blurred) : image / blurred);
  }
  return {
      with_axes_of(args.flag("clip") ? within(estimate, -1, 1) : estimate, *args.node("image"))};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function convolution_rows[] = {
    {"imaging.richardson_lucy", "image, psf, num_iter=50, clip=False, filter_epsilon=None",
     "The image, deconvolved by its point-spread function", call_richardson_lucy},
    {"signal.convolve", "in1, in2, mode='full', method='auto'",
     "The convolution of two arrays, in their own dtype",
     [](Args a) { return convolved_with(as_array(a.node("in2")), a); }},
    {"signal.correlate", "in1, in2, mode='full', method='auto'",
     "The cross-correlation of two arrays",
     [](Args a) {
       const auto weights = flip(as_array(a.node("in2")), {});
       return convolved_with(is_complex(weights->dtype) ? ufunc("conj", {weights}) : weights, a);
     }},
    {"signal.fftconvolve", "in1, in2, mode='full', axes=None",
     "The convolution of two arrays, with zeros beyond their ends", call_fftconvolve},
    {"signal.oaconvolve", "in1, in2, mode='full', axes=None",
     "The same as `fftconvolve`, which also takes a long line in blocks", call_fftconvolve},
};

}  // namespace

std::span<const Function> convolution_functions() { return convolution_rows; }

}  // namespace headrace::fn
