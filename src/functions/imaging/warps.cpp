// SciPy's functions of interpolation, each as a mapping for the one kernel.
#include <cmath>
#include <numbers>
#include <numeric>

#include "functions/imaging/blocks.hpp"
#include "functions/imaging/warp.hpp"
#include "functions/ndimage/filters.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/registry/function.hpp"

namespace headrace::fn {
namespace {

/// As SciPy does, for the modes that a spline has no exact ends for.
constexpr std::int64_t spline_padding = 12;
/// Up to this size, an input is held whole rather than ask where its coordinates lie.
constexpr std::int64_t small_warp_bytes = 512 * KiB;

/// The inverse of the cubic B-spline falls off so fast that a short filter has all of it.
NodePtr spline_coefficients(NodePtr x, const std::vector<std::size_t>& axes, Extension mode) {
  const std::int64_t radius = real_dtype(x->dtype) == DType::float32 ? 14 : 28;
  Weights weights{{2 * radius + 1}, {}};
  for (auto at = -radius; at <= radius; ++at)
    weights.values.push_back(std::numbers::sqrt3 * std::pow(std::numbers::sqrt3 - 2, std::abs(at)));
  const auto boundary = mode == Extension::grid_wrap ? Boundary::wrap
                        : mode == Extension::reflect || mode == Extension::nearest
                            ? Boundary::reflect
                            : Boundary::mirror;
  for (const auto axis : axes) {
    if (x->shape[axis] > 1)
      x = weigh1d(Weighing::correlate, x, weights, {static_cast<std::int64_t>(axis), {boundary}});
  }
  return x;
}

/// SciPy rounds halves away from zero, and saturates.
NodePtr as_warp_output(const Term& values, DType dtype) {
  if (is_inexact(dtype)) return cast(values, dtype);
  const auto rounded = where(is_nan(values), 0, where(values > 0, values + 0.5, values - 0.5));
  return cast(rounded, dtype);
}

std::vector<std::size_t> first_axes(std::size_t count) {
  std::vector<std::size_t> axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// Leaves out the axes along which the output has the input's own elements.
void drop_unchanged_axes(Mapping& mapping, const Shape& input) {
  for (auto w = mapping.axes.size(); w-- > 0 && mapping.axes.size() > 1;) {
    const auto axis = mapping.axes[w];
    std::vector<double> same(input.size() + 1);
    same[axis] = 1;
    same.back() = mapping.lead.empty() ? 0 : -mapping.lead[axis];
    if (mapping.rows[w] != same || mapping.output[axis] > input[axis]) continue;
    mapping.axes.erase(mapping.axes.begin() + word_of(w));
    mapping.rows.erase(mapping.rows.begin() + word_of(w));
  }
}

Extension to_extension(const Value& value) {
  using enum Extension;
  return to_choice<Extension>(value, {{"constant", constant},
                                      {"grid-constant", grid_constant},
                                      {"nearest", nearest},
                                      {"reflect", reflect},
                                      {"grid-mirror", reflect},
                                      {"mirror", mirror},
                                      {"grid-wrap", grid_wrap},
                                      {"wrap", wrap}});
}

NodePtr warp_input(Args args) {
  auto x = without_labels(as_array(args.node("input")));
  if (x->shape.empty()) fail<ProgramError>("a warp needs an input with at least one axis");
  return x;
}

/// One number for each axis, or one for all.
std::vector<double> for_each_axis(Args args, std::string_view name, std::size_t rank) {
  auto values = args.reals(name);
  if (args.node(name)->shape.empty()) values.assign(rank, double{values[0]});
  if (values.size() != rank || args.node(name)->shape.size() > 1)
    fail<ProgramError>("the {} is one number, or one for each of {} axes", name, rank);
  return values;
}

/// Coordinate i is (index + lead[i]) * scales[i] + offsets[i].
Mapping scaling(Shape output, const std::vector<double>& scales, const std::vector<double>& offsets,
                std::vector<double> lead = {}) {
  const auto rank = output.size();
  Mapping mapping{std::move(output), first_axes(rank), {}, std::move(lead)};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    auto& row = mapping.rows.emplace_back(rank + 1);
    row[axis] = scales[axis];
    row.back() = offsets[axis];
  }
  return mapping;
}

/// From matrices with or without the offset as one more column, and then with one more row.
NodePtr with_offsets(const NodePtr& matrices, const NodePtr& offsets, std::int64_t rank) {
  const auto& shape = matrices->shape;
  const auto [rows, columns] = std::pair(shape.end()[-2], shape.back());
  if (rows < rank || rows > columns || columns > rank + 1 || is_complex(matrices->dtype))
    fail<ProgramError>("{} axes cannot be warped by a matrix of shape {}", rank, to_string(shape));
  auto full_rows = cast(index(matrices, {Ellipsis{}, Slice{0, rank}, Slice{}}), DType::float64);
  if (rows > rank) {
    return guarded(full_rows,
                   ~equal(index(matrices, {Ellipsis{}, rank, Slice{}}), equal(iota(columns), rank)),
                   "the last row of a matrix must be 0, ..., 0, 1");
  }
  if (columns > rank) return full_rows;
  const auto column = broadcast(offsets, {shape.begin(), shape.end() - 1});
  return concatenate({full_rows, expand_dims(column, {-1})}, -1, DType::float64);
}

Value call_affine_transform(Args args) {
  const auto x = warp_input(args);
  const auto rank = std::ssize(x->shape);
  const auto how = interpolation_of(args);
  const auto matrix = without_labels(as_array(args.node("matrix")));
  auto output = args.optional("output_shape", to_shape).value_or(x->shape);
  if (matrix->shape.size() == 3 && std::ssize(output) + 1 == rank)
    output.insert(output.begin(), x->shape[0]);
  if (std::ssize(output) != rank)
    fail<ProgramError>("an input with {} axes cannot give the shape {}", rank, to_string(output));
  if (matrix->shape.size() == 3) {
    return {warp_frames(x, with_offsets(matrix, args.node("offset"), rank - 1), output, how,
                        args.evaluator())};
  }
  const auto offsets = for_each_axis(args, "offset", rank);
  if (matrix->shape == Shape{rank})
    return {warp(x, scaling(output, args.reals("matrix"), offsets), how)};
  const auto& shape = matrix->shape;
  if (shape.size() != 2 || shape[0] < rank || shape[0] > shape[1] || shape[1] > rank + 1)
    fail<ProgramError>("an input with {} axes cannot take a matrix of shape {}", rank,
                       to_string(shape));
  const auto given = args.reals("matrix");
  Mapping mapping{output, first_axes(rank)};
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    auto& row = mapping.rows.emplace_back(&given[i * shape[1]], &given[i * shape[1]] + shape[1]);
    if (shape[1] == rank) row.push_back(offsets[i]);
  }
  if (shape[0] > rank) {
    if (std::ranges::count(mapping.rows.back(), 0) != rank || mapping.rows.back().back() != 1)
      fail<ProgramError>("the last row of the matrix must be 0, ..., 0, 1");
    mapping.rows.pop_back();
  }
  return {warp(x, mapping, how)};
}

Value call_shift(Args args) {
  const auto x = warp_input(args);
  const auto rank = std::ssize(x->shape);
  if (const auto shifts = args.node("shift"); shifts->shape.size() == 2) {
    if (shifts->shape != Shape{x->shape[0], rank - 1})
      fail<ProgramError>("a stack of shape {} needs shifts of shape {}, not {}",
                         to_string(x->shape), to_string(Shape{x->shape[0], rank - 1}),
                         to_string(shifts->shape));
    const auto unit = equal(along_axis(iota(rank - 1), 0, 2), iota(rank - 1));
    const auto matrices =
        with_offsets(broadcast(unit, {x->shape[0], rank - 1, rank - 1}),
                     0.0 - Term(without_labels(shifts)).as(DType::float64), rank - 1);
    return {warp_frames(x, matrices, x->shape, interpolation_of(args), args.evaluator())};
  }
  auto offsets = for_each_axis(args, "shift", rank);
  for (auto& offset : offsets) offset = -offset;
  return {warp(x, scaling(x->shape, std::vector(rank, 1.0), offsets), interpolation_of(args))};
}

Value call_zoom(Args args) {
  const auto x = warp_input(args);
  const auto rank = x->shape.size();
  auto scales = for_each_axis(args, "zoom", rank);
  const double half = args.flag("grid_mode") ? 0.5 : 0;
  Shape output;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto length = static_cast<double>(x->shape[axis]);
    const double zoomed = std::nearbyint(length * scales[axis]);
    if (!(zoomed >= 0 && zoomed < 0x1p56))
      fail<ProgramError>("an axis cannot be zoomed by {}", scales[axis]);
    output.push_back(static_cast<std::int64_t>(zoomed));
    const double ends = 1 - 2 * half;
    scales[axis] = zoomed > ends ? (length - ends) / (zoomed - ends) : 1;
  }
  return {warp(x, scaling(output, scales, std::vector(rank, -half), std::vector(rank, half)),
               interpolation_of(args))};
}

/// Exact at multiples of 90.
double sine_of_degrees(double angle) {
  angle = std::remainder(angle, 360);
  if (std::abs(angle) > 90) angle = std::copysign(180, angle) - angle;
  return std::sin(angle * (std::numbers::pi / 180));
}

Value call_rotate(Args args) {
  const auto x = warp_input(args);
  const auto rank = x->shape.size();
  const auto listed = to_shape(args["axes"]);
  if (listed.size() != 2 || normal_axes(listed, rank).count() != 2)
    fail<ProgramError>("a rotation needs two axes, not {}", to_string(listed));
  std::vector axes{normal_axis(listed[0], rank), normal_axis(listed[1], rank)};
  std::ranges::sort(axes);
  const auto angle = for_each_axis(args, "angle", 1)[0];
  if (!std::isfinite(angle)) fail<ProgramError>("the angle must be finite");
  const auto [sine, cosine] = std::pair(sine_of_degrees(angle), sine_of_degrees(90 - angle));
  const std::array<std::array<double, 2>, 2> turn{{{cosine, sine}, {-sine, cosine}}};
  const auto length = [&](const Shape& shape, int i) {
    return static_cast<double>(shape[axes[i]]);
  };
  Mapping mapping{x->shape, axes};
  for (int i = 0; i < 2 && args.flag("reshape"); ++i) {
    mapping.output[axes[i]] = std::llround(std::abs(turn[i][0]) * length(x->shape, 0) +
                                           std::abs(turn[i][1]) * length(x->shape, 1));
  }
  for (int i = 0; i < 2; ++i) {
    auto& row = mapping.rows.emplace_back(rank + 1);
    row[axes[0]] = turn[i][0];
    row[axes[1]] = turn[i][1];
    row.back() =
        (length(x->shape, i) - 1) / 2 - (turn[i][0] * ((length(mapping.output, 0) - 1) / 2) +
                                         turn[i][1] * ((length(mapping.output, 1) - 1) / 2));
  }
  return {warp(x, mapping, interpolation_of(args))};
}

Value call_map_coordinates(Args args) {
  const auto x = warp_input(args);
  auto coordinates = without_labels(as_array(args.node("coordinates")));
  const auto& given = coordinates->shape;
  if (given.size() < 2 || given[0] != std::ssize(x->shape) || is_complex(coordinates->dtype))
    fail<ProgramError>("an input with {0} axes needs real coordinates of shape ({0}, ...), not {1}",
                       x->shape.size(), to_string(given));
  Mapping mapping{{given.begin() + 1, given.end()}, first_axes(x->shape.size())};
  auto& evaluator = args.evaluator();
  if (byte_count(x->shape, x->dtype) > small_warp_bytes && element_count(given) > 0) {
    coordinates = evaluator.fixed(coordinates);
    mapping.reach = reach_of_coordinates(coordinates, evaluator);
  }
  mapping.values = cast(coordinates, DType::float64);
  return {warp(x, mapping, interpolation_of(args))};
}

NodePtr spline_filter(Args args, const std::vector<std::size_t>& axes) {
  const auto x = as_array(args.node("input"));
  const auto order = args.integer("order");
  if (order != 3 && order != 0 && order != 1)
    fail<ProgramError>("the order of a spline is 0, 1 or 3, not {}", order);
  const auto widest = is_complex(x->dtype) ? DType::complex128 : DType::float64;
  const auto dtype = args.optional("output", to_dtype).value_or(widest);
  if (!is_inexact(dtype) || is_complex(dtype) != is_complex(widest))
    fail<ProgramError>("the coefficients of a spline of {} cannot be {}", to_string(x->dtype),
                       to_string(dtype));
  if (order < 3) return cast(x, dtype);
  return cast(spline_coefficients(cast(x, widest), axes, to_extension(args["mode"])), dtype);
}

Value call_downscale(Args args) {
  const auto x = as_array(args.node("image"));
  auto factors = to_shape(args["factors"]);
  if (args["factors"].items() == nullptr) factors.assign(x->shape.size(), std::int64_t{factors[0]});
  if (factors.size() != x->shape.size() ||
      std::ranges::any_of(factors, [](auto f) { return f < 1; }))
    fail<ProgramError>("the factors are one integer from 1 on, or one for each of {} axes",
                       x->shape.size());
  check_shape(factors);
  const auto dtype = is_inexact(x->dtype) ? x->dtype : DType::float64;
  const bool sums_exactly = !is_inexact(x->dtype) && width(x->dtype) < 8;
  Term sums = reduce_blocks(
      "sum", sums_exactly ? x : cast(x, is_complex(dtype) ? DType::complex128 : DType::float64),
      factors);
  if (const double cval = args.real("cval"); cval != 0) {
    Term present = 1;
    for (std::size_t axis = 0; axis < factors.size(); ++axis) {
      const auto rest = x->shape[axis] - Term(iota(sums->shape[axis])) * factors[axis];
      present = present * along_axis(minimum(rest, factors[axis]), axis, factors.size());
    }
    const auto missing = element_count(factors) - present;
    sums = where(missing > 0, sums + missing * cval, sums);
  }
  return {cast(sums / static_cast<double>(element_count(factors)), dtype)};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function warp_rows[] = {
    {"imaging.downscale_local_mean", "image, factors, cval=0, clip=True",
     "The mean of each block, with `cval` beyond the ends", call_downscale},
    {"ndimage.affine_transform",
     "input, matrix, offset=0.0, output_shape=None, output=None, order=3, mode='constant', "
     "cval=0.0, prefilter=True",
     "The input at matrix @ index + offset, with one matrix or one for each frame",
     call_affine_transform},
    {"ndimage.map_coordinates",
     "input, coordinates, output=None, order=3, mode='constant', cval=0.0, prefilter=True",
     "The input at these coordinates", call_map_coordinates},
    {"ndimage.rotate",
     "input, angle, axes=(1, 0), reshape=True, output=None, order=3, mode='constant', cval=0.0, "
     "prefilter=True",
     "The input turned by so many degrees in the plane of two axes", call_rotate},
    {"ndimage.shift",
     "input, shift, output=None, order=3, mode='constant', cval=0.0, prefilter=True",
     "The input moved by one shift, or by one for each frame", call_shift},
    {"ndimage.spline_filter", "input, order=3, output=None, mode='mirror'",
     "The coefficients of the spline through the input",
     [](Args a) { return Value{spline_filter(a, first_axes(a.node("input")->shape.size()))}; }},
    {"ndimage.spline_filter1d", "input, order=3, axis=-1, output=None, mode='mirror'",
     "Those coefficients along one axis",
     [](Args a) {
       return Value{
           spline_filter(a, {normal_axis(a.integer("axis"), a.node("input")->shape.size())})};
     }},
    {"ndimage.zoom",
     "input, zoom, output=None, order=3, mode='constant', cval=0.0, prefilter=True, *, "
     "grid_mode=False",
     "The input resampled to a multiple of its shape", call_zoom},
};

}  // namespace

Interpolation interpolation_of(const Arguments& args) {
  return {args.integer("order"), to_extension(args["mode"]), args.real("cval"),
          args.optional("prefilter", to_bool).value_or(true), args.optional("output", to_dtype)};
}

NodePtr warp(const NodePtr& x, Mapping mapping, const Interpolation& how) {
  const auto dtype = how.output.value_or(x->dtype);
  if (how.order != 0 && how.order != 1 && how.order != 3)
    fail<ProgramError>("the order of a warp is 0, 1 or 3, not {}", how.order);
  if (is_complex(x->dtype) && !is_complex(dtype))
    fail<ProgramError>("the warp of a complex array is complex, not {}", to_string(dtype));
  if (dtype == DType::boolean && how.order > 0)
    fail<ProgramError>("booleans cannot be interpolated; give order=0, or output=float32");
  if (!is_inexact(dtype) && std::isnan(how.cval))
    fail<ProgramError>("{} cannot hold a cval of NaN; give output=float32", to_string(dtype));
  auto blank = full(mapping.output, whole_number(0), dtype);  // Which checks the shape.
  if (element_count(mapping.output) == 0) return blank;
  if (element_count(x->shape) == 0) fail<ProgramError>("an empty array cannot be interpolated");
  if (is_complex(x->dtype)) {
    auto part = how;
    part.output = real_dtype(dtype);
    const auto real = warp(ufunc("real", {x}), mapping, part);
    part.cval = 0;
    return complex_of(real, warp(ufunc("imag", {x}), mapping, part));
  }
  const bool filters = how.order == 3 && how.prefilter;
  if (!mapping.values) {
    if (how.order < 3 || filters) drop_unchanged_axes(mapping, x->shape);
    auto rows = mapping.rows;
    for (auto& row : rows)
      row.back() =
          std::inner_product(mapping.lead.begin(), mapping.lead.end(), row.begin(), row.back());
    mapping.reach = reach_of_matrix(rows, mapping.output);
  }
  const bool is_single =
      converts_exactly(x->dtype, DType::float32) &&
      (dtype == DType::float32 || (how.order == 0 && static_cast<float>(how.cval) == how.cval));
  auto values = cast(x, is_single ? DType::float32 : DType::float64);
  const bool pads =
      filters && (how.mode == Extension::nearest || how.mode == Extension::grid_constant);
  if (pads) {
    std::vector<Padding> widths(x->shape.size());
    for (const auto axis : mapping.axes) widths[axis] = {spline_padding, spline_padding};
    values =
        pad(values, widths, how.mode == Extension::nearest ? Boundary::nearest : Boundary::constant,
            number(how.cval));
  }
  if (filters) values = spline_coefficients(values, mapping.axes, how.mode);
  const Term warped = warp_floats(values, mapping, how, pads ? spline_padding : 0);
  if (dtype == DType::boolean) return cast(warped, dtype);
  const bool may_be_nan = is_inexact(x->dtype) || (mapping.values && !mapping.by_frame);
  const auto result = as_warp_output(warped, dtype);
  return is_inexact(dtype) || !may_be_nan
             ? result
             : failing_where(result, is_nan(warped),
                             "a warp gives a NaN, which integers cannot hold");
}

NodePtr warp_frames(const NodePtr& x, const NodePtr& matrices, const Shape& output,
                    const Interpolation& how, Evaluator& evaluator) {
  if (x->shape.size() < 2 || matrices->shape[0] != x->shape[0] || output[0] != x->shape[0])
    fail<ProgramError>("a stack of shape {} cannot take {} matrices, and give {}",
                       to_string(x->shape), matrices->shape[0], to_string(output));
  Mapping mapping{
      .output = output, .axes = first_axes(output.size()), .values = matrices, .by_frame = true};
  mapping.axes.erase(mapping.axes.begin());
  if (element_count(output) > 0 && !evaluator.estimates()) {
    mapping.values = evaluator.store(matrices);
    mapping.reach = reach_of_frames(mapping.values, output, evaluator);
  }
  return warp(x, mapping, how);
}

std::span<const Function> warp_functions() { return warp_rows; }

}  // namespace headrace::fn
