// Features, their matches, and the motion between pictures.
#include <cmath>
#include <numbers>
#include <numeric>

#include "functions/fft/transforms.hpp"
#include "functions/imaging/refinement.hpp"
#include "functions/imaging/warp.hpp"
#include "functions/linalg/products.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/registry/function.hpp"
#include "functions/selection/indexing.hpp"

namespace headrace::fn {
namespace {

/// Unrelated pictures have a few matches that agree by chance, and a wrong model suits a few true
/// ones.
constexpr int least_agreeing = 8;
constexpr double least_agreeing_share = 0.25;

/// With one more axis in front, unless it has `most_axes` and those are three.
NodePtr pictures(Args args, std::string_view name, std::size_t most_axes) {
  const auto x = without_labels(args.node(name));
  if (x->shape.size() < 2 || x->shape.size() > most_axes || is_complex(x->dtype) ||
      element_count(x->shape) == 0)
    fail<ProgramError>(
        "the {} must be real numbers with the axes {}(row, column), but the shape is {}", name,
        most_axes == 3 ? "(frame, row, column) or " : "", to_string(x->shape));
  return x->shape.size() == 2 ? expand_dims(x, {0}) : x;
}

Value call_sift(Args args) {
  auto& evaluator = args.evaluator();
  const auto all = evaluator.fixed(index(feature_records(pictures(args, "image", 2), false), {0}));
  const auto byte = [&](std::int64_t number) {
    return Term(slice_axis(all, 1, {number, keypoint_bytes, 4})).as(DType::uint32) << 8 * number;
  };
  const auto keypoints = reinterpret(byte(0) | byte(1) | byte(2) | byte(3), DType::float32);
  const NodePtr is_used = Term(index(keypoints, {Slice{}, 2})) > 0;
  auto result = tuple_of({{compress(keypoints, is_used, evaluator)},
                          {compress(slice_axis(all, 1, {keypoint_bytes}), is_used, evaluator)}});
  std::get<Sequence>(result.held).fields = {"keypoints", "descriptors"};
  return result;
}

Value call_match_descriptors(Args args) {
  auto a = without_labels(args.node("descriptors1"));
  auto b = without_labels(args.node("descriptors2"));
  if (a->shape.size() != 2 || b->shape.size() != 2 || a->shape[1] != b->shape[1] ||
      a->shape[1] == 0 || is_complex(common_dtype({a, b})) ||
      std::max(a->shape[0], b->shape[0]) > INT32_MAX - 8)
    fail<ProgramError>("descriptors are real rows of one length, but the shapes are {} and {}",
                       to_string(a->shape), to_string(b->shape));
  const bool are_bits = a->dtype == DType::boolean && b->dtype == DType::boolean;
  if (args["metric"].as<None>() == nullptr)
    to_choice<bool>(args["metric"], {{are_bits ? "hamming" : "euclidean", true}});
  if (a->shape[0] == 0 || b->shape[0] == 0) return {full({0, 2}, whole_number(0), DType::int64)};
  // Single precision holds such a sum of squares exactly.
  const bool are_short = width(common_dtype({a, b})) == 1 && a->shape[1] <= 256;
  for (auto* each : {&a, &b}) *each = cast(*each, are_short ? DType::float32 : DType::float64);
  auto& evaluator = args.evaluator();
  const auto among = [&](const NodePtr& queries, const NodePtr& references) {
    return evaluator.fixed(index(nearest_descriptors(expand_dims(queries, {0}), references), {0}));
  };
  const auto found = among(a, b);
  const auto distance = [&](std::int64_t row) {
    const Term squared = index(found, {row});
    return are_bits ? squared / a->shape[1] : Term(ufunc("sqrt", {squared}));
  };
  const auto partners = cast(index(found, {0}), DType::int64);
  const Term own = iota(a->shape[0]);
  auto counts = distance(1) < args.optional("max_distance", to_real).value_or(INFINITY);
  if (args.flag("cross_check"))
    counts = counts & equal(look_up(index(among(b, a), {0}), partners), own);
  if (const double ratio = args.real("max_ratio"); ratio < 1)
    counts = counts & (distance(1) / maximum(distance(2), 0x1p-52) < ratio);
  return {compress(stack_along({own, partners}, 1), counts, evaluator)};
}

/// Throws unless each frame has one.
std::vector<Estimate> estimates_in(const NodePtr& stored, std::string_view model) {
  std::vector<Estimate> estimates;
  std::string failure;
  for (std::int64_t frame = 0; frame < stored->shape[0]; ++frame) {
    struct {
      MotionRows motion;
      double agreeing, matched, uncertainty;
    } row{};
    read_flat(*stored, frame * stored->shape[1], std::as_writable_bytes(std::span(&row, 1)));
    if (row.agreeing >= std::max<double>(least_agreeing, least_agreeing_share * row.matched)) {
      estimates.push_back({row.motion, row.uncertainty});
    } else if (failure.empty()) {
      failure = fmt::format(
          "frame {} cannot be aligned: {} of its {} matches with the reference agree on one {} "
          "motion",
          frame, row.agreeing, row.matched, model);
    }
  }
  if (failure.empty()) return estimates;
  const auto others = stored->shape[0] - std::ssize(estimates) - 1;
  fail<InputError>("{}, and it takes at least {} and a quarter of them{}", failure, least_agreeing,
                   others > 0 ? fmt::format("; {} more frames fail too", others) : "");
}

/// With the shape (frame, 3, 3).
NodePtr alignment_of(Args args) {
  using enum MotionModel;
  const auto frames = pictures(args, "frames", 3);
  const auto model = to_choice<MotionModel>(
      args["model"], {{"translation", translation}, {"rigid", rigid}, {"affine", affine}});
  const auto reference = pictures(args, "reference", 2);
  const auto motions = fitted_motions(frames, reference, model, to_seed(args["seed"]));
  const auto count = frames->shape[0];
  const auto with_last_row = [&](const NodePtr& rows) {
    return concatenate({rows, broadcast(literal<double>({0, 0, 1}, {3}), {count, 1, 3})}, 1);
  };
  auto& evaluator = args.evaluator();
  if (evaluator.estimates())
    return with_last_row(reshape(slice_axis(motions, 1, {0, 6}), {count, 2, 3}));
  auto estimates = estimates_in(evaluator.store(motions), *args["model"].as<std::string>());
  refine_motions(frames, reference, model, estimates, evaluator);
  return with_last_row(with_origins_of(motions_node(estimates), motions));
}

/// Without the axis of frames, if the frames were given without.
Value like_frames(const NodePtr& result, Args args) {
  return {args.node("frames")->shape.size() == 2 ? index(result, {0}) : result};
}

Value call_align(Args args) {
  const auto frames = pictures(args, "frames", 3);
  auto shape = pictures(args, "reference", 2)->shape;
  shape[0] = frames->shape[0];
  const auto how = interpolation_of(args);
  warp(index(frames, {0}), {{1, 1}, {0, 1}, {{1, 0, 0}, {0, 1, 0}}},
       how);  // Refuses wrong options at once.
  return like_frames(
      warp_frames(frames, slice_axis(alignment_of(args), 1, {0, 2}), shape, how, args.evaluator()),
      args);
}

/// The index of each frame's largest magnitude, with the shape (frame, axis), and the value there.
std::pair<Term, Term> peaks_of(const NodePtr& x) {
  const Shape frame(x->shape.begin() + 1, x->shape.end());
  const auto flat = reshape(kept(x), {x->shape[0], -1});
  const auto place = reduce("argmax", ufunc("abs", {flat}), {1, true});
  const Shape rank{std::ssize(frame)};
  return {floor_divide(place, literal(pitches(frame), rank)) % literal(frame, rank),
          index(gather(flat, place, 1), {Slice{}, 0})};
}

/// Guizar-Sicairos's refinement: the inverse transform at so many points near each frame's shift.
NodePtr finely_sampled(NodePtr spectra, const Term& shifts, std::int64_t factor,
                       std::int64_t points) {
  const auto rank = std::ssize(spectra->shape);
  const auto frames = spectra->shape[0];
  for (auto axis = rank - 1; axis > 0; --axis) {
    const auto length = spectra->shape.back();
    const auto places = Term(reshape(slice_axis(shifts, 1, {axis - 1, axis}), {frames, 1, 1})) +
                        (Term(iota(points)) - points / 2) / factor;
    const auto angles =
        2 * std::numbers::pi * places * reshape(fftfreq(length, number(1.0)), {length, 1});
    auto shape = Shape(std::max<std::int64_t>(rank, 3), 1);
    shape[0] = frames;
    shape.end()[-2] = length;
    shape.back() = points;
    const auto waves = reshape(
        cast(complex_of(ufunc("cos", {angles}), ufunc("sin", {angles})), spectra->dtype), shape);
    spectra = rank == 2 ? index(matmul(expand_dims(spectra, {1}), waves), {Slice{}, 0})
                        : moveaxis(matmul(spectra, waves), {-1}, {1});
  }
  return spectra;
}

Value call_phase_correlation(Args args) {
  const auto reference = without_labels(args.node("reference_image"));
  auto moving = without_labels(args.node("moving_image"));
  const bool is_stack = moving->shape.size() == reference->shape.size() + 1;
  if (!is_stack) moving = expand_dims(moving, {0});
  const auto& shape = reference->shape;
  if (shape.empty() || element_count(moving->shape) == 0 ||
      Shape(moving->shape.begin() + 1, moving->shape.end()) != shape)
    fail<ProgramError>(
        "a reference of shape {} needs a moving image of that shape, or a stack of them, not {}",
        to_string(shape), to_string(args.node("moving_image")->shape));
  const auto factor = args.integer("upsample_factor");
  if (factor < 1 || factor > 10000)
    fail<ProgramError>("upsample_factor is from 1 to 10000, not {}", factor);
  Shape axes(shape.size());
  std::iota(axes.begin(), axes.end(), -std::ssize(shape));
  const Term fixed = kept(transform_axes(Fourier::Kind::forward, reference, {{}, axes}));
  const Term moved = transform_axes(Fourier::Kind::forward, moving, {{}, axes});
  auto product = fixed * ufunc("conj", {moved});
  const auto real = real_dtype(product->dtype);
  if (args["normalization"].as<None>() == nullptr &&
      to_choice<bool>(args["normalization"], {{"phase", true}}))
    product = product /
              maximum(ufunc("abs", {product}), 100 * (real == DType::float32 ? 0x1p-23 : 0x1p-52));
  product = kept(product);
  auto [shifts, peak] =
      peaks_of(transform_axes(Fourier::Kind::inverse, product, {{}, axes, FftNorm::forward}));
  const Term lengths = literal(shape, {std::ssize(shape)});
  shifts = where(shifts > floor_divide(lengths, 2), shifts - lengths, shifts).as(DType::float64);
  if (factor > 1) {
    const auto points = ceil_div(3 * factor, 2);
    const auto fine = peaks_of(finely_sampled(product, shifts, factor, points));
    shifts = where(lengths > 1, shifts + (fine.first - points / 2) / factor, 0);
    peak = fine.second;
  }
  const auto power = [](const NodePtr& x) {
    const Term size = cast(ufunc("abs", {x}), DType::float64);
    return size * size;
  };
  const auto energy = Term(reduce("sum", power(fixed), {})) * reduce("sum", power(moved), {axes});
  const auto error = ufunc("sqrt", {ufunc("abs", {1 - power(peak) / energy})});
  const auto checked =
      guarded(shifts, is_nan(energy), "phase_cross_correlation cannot take NaNs or infinities");
  std::vector<Value> results;
  for (const auto& each : {checked, error, angle(peak)})
    results.push_back({cast(is_stack ? each : index(each, {0}), real)});
  return tuple_of(std::move(results));
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function registration_rows[] = {
    {"imaging.align",
     "frames, reference, model='translation', *, output=None, order=3, mode='constant', cval=0.0, "
     "seed=0",
     "The frames, moved to lie on the reference", call_align},
    {"imaging.estimate_alignment", "frames, reference, model='translation', *, seed=0",
     "For each frame, the matrix with which `affine_transform` lays it on the reference",
     [](Args a) { return like_frames(alignment_of(a), a); }},
    {"imaging.match_descriptors",
     "descriptors1, descriptors2, metric=None, *, max_distance=None, cross_check=True, "
     "max_ratio=1.0",
     "The pairs of rows that are nearest to each other", call_match_descriptors},
    {"imaging.phase_cross_correlation",
     "reference_image, moving_image, *, upsample_factor=1, normalization='phase' -> tuple",
     "The shift that lays an image on the reference, its error, and their difference in phase",
     call_phase_correlation},
    {"imaging.sift", "image -> tuple",
     "The row, column, sigma and angle of each keypoint, and its descriptor", call_sift},
};

}  // namespace

std::span<const Function> registration_functions() { return registration_rows; }

}  // namespace headrace::fn
