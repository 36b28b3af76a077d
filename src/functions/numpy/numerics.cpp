// Fitting, integrating and unwrapping sampled functions, and the grids that they are sampled on.
#include <cfloat>

#include "functions/linalg/decompositions.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/linalg/products.hpp"
#include "functions/numpy/differences.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/registry/function.hpp"
#include "functions/selection/indexing.hpp"
#include "graph/alignment.hpp"

namespace headrace::fn {
namespace {

constexpr std::int64_t highest_degree = 100;

NodePtr inexact(const NodePtr& x) {
  return cast(x, is_inexact(x->dtype) ? x->dtype : DType::float64);
}

Value call_erf(std::string_view row, Args args) {
  const auto x = args.node("x");
  if (is_complex(x->dtype)) fail<ProgramError>("the error function takes real numbers");
  return {primitive(row, {cast(x, x->dtype == DType::float32 ? x->dtype : DType::float64)})};
}

Value call_polyfit(Args args) {
  const auto x = args.node("x");
  Term y = args.node("y");
  const auto degree = args.integer("deg");
  if (degree < 0 || degree > highest_degree)
    fail<ProgramError>("deg is from 0 to {}, not {}", highest_degree, degree);
  const auto weights = args.optional_node("w");
  if (x->shape.size() != 1 || x->shape[0] == 0 || y->shape.empty() || y->shape.size() > 2 ||
      y->shape[0] != x->shape[0])
    fail<ProgramError>("polyfit takes x of the shape (m,), and y of (m,) or (m, k), not {} and {}",
                       to_string(x->shape), to_string(y->shape));
  if (weights && weights->shape != x->shape)
    fail<ProgramError>("w needs the shape of x, {}, not {}", to_string(x->shape),
                       to_string(weights->shape));
  require_agreement({x, 0}, {y, 0});
  const auto column = [](const NodePtr& line) {
    return Term(along_axis(without_labels(line), 0, 2));
  };
  auto axes = axes_of(*NodePtr(y));
  axes[0] = {};
  const Term power = degree - Term(iota(degree + 1));
  Term matrix = full({x->shape[0], degree + 1}, number(1.0), {});
  for (std::int64_t k = 0; k < degree; ++k) matrix = where(power > k, matrix * column(x), matrix);
  y = without_labels(y);
  if (weights) {
    matrix = matrix * column(weights);
    y = y * along_axis(without_labels(weights), 0, axes.size());
  }
  // Columns of one size make the singular values tell the rank.
  const Term size =
      ufunc("sqrt", {reduce("sum", ufunc("square", {ufunc("abs", {matrix})}), {.axis = 0})});
  const auto scale = where(size > 0, size, 1);
  const double cutoff =
      args.optional("rcond", to_real).value_or(DBL_EPSILON * static_cast<double>(x->shape[0]));
  matrix = matrix / scale;
  const auto [scaled, residuals, rank, values] = lstsq(matrix, y, cutoff, args.evaluator());
  Value fit{with_axes(Term(scaled) / along_axis(scale, 0, axes.size()), *args.node("y"), axes, {})};
  if (args.flag("full")) return tuple_of({fit, {residuals}, {rank}, {values}, {number(cutoff)}});
  const bool is_unscaled = args["cov"].as<std::string>() != nullptr &&
                           to_choice<bool>(args["cov"], {{"unscaled", true}});
  if (!is_unscaled && !args.flag("cov")) return fit;
  const auto spare = x->shape[0] - degree - 1;
  if (spare < (is_unscaled ? 0 : 1) ||
      (!args.evaluator().estimates() && args.evaluator().integers(rank)[0] <= degree))
    fail<ProgramError>(
        "these points are too few, or too alike, for a covariance of degree {}; lower it", degree);
  Term inverse = Term(inv(matmul(matrix_transpose(matrix), matrix))) / scale / column(scale);
  if (axes.size() == 2) inverse = expand_dims(inverse, {2});
  return tuple_of({fit, {is_unscaled ? inverse : inverse * residuals / spare}});
}

Value call_polyval(Args args) {
  const auto coefficients = args.node("p");
  if (coefficients->shape.empty() || coefficients->shape[0] > highest_degree + 1)
    fail<ProgramError>("p has up to {} coefficients along its first axis, not the shape {}",
                       highest_degree + 1, to_string(coefficients->shape));
  const Term x = as_array(args.node("x"));
  Term value = full(x->shape, whole_number(0), x->dtype);
  for (const auto& each : unpack({coefficients})) value = value * x + to_node(each);
  return {value};
}

Value call_trapezoid(Args args) {
  const auto y = inexact(args.node("y"));
  const auto axis = normal_axis(args.integer("axis"), y->shape.size());
  const auto part = [&](const Slice& slice) { return Term(slice_axis(y, axis, slice)); };
  const auto total = [&](const Term& terms) { return Term(reduce("sum", terms, {word_of(axis)})); };
  Term steps = args.node("dx");
  if (const auto x = args.optional_node("x")) {
    if (x->shape.size() == 1 && x->shape[0] == y->shape[axis]) require_agreement({y, axis}, {x, 0});
    const auto places = without_labels(inexact(x));
    steps = x->shape.size() == 1 ? along_axis(diff(places, 1, 0), axis, y->shape.size())
                                 : diff(places, 1, args.integer("axis"));
  }
  if (!steps->shape.empty() || y->shape[axis] < 2)
    return {total(steps * (part({1}) + part({0, -1})) / 2)};
  return {steps * (total(part({1, -1})) + (total(part({0, 1})) + total(part({-1}))) / 2)};
}

Value call_meshgrid(Args args) {
  auto grids = unpack(args["xi"]);
  const bool swaps =
      to_choice<bool>(args["indexing"], {{"xy", true}, {"ij", false}}) && grids.size() > 1;
  std::vector<NodePtr> lines;
  lines.reserve(grids.size());
  for (std::size_t i = 0; i < grids.size(); ++i)
    lines.push_back(along_axis(reshape(without_labels(as_array(to_node(grids[i]))), {-1}),
                               swaps && i < 2 ? 1 - i : i, grids.size()));
  for (std::size_t i = 0; i < grids.size(); ++i)
    grids[i] = {args.flag("sparse") ? lines[i] : broadcast(lines[i], broadcast_shapes(lines))};
  return tuple_of(std::move(grids));
}

Value call_ix(Args args) {
  auto indices = unpack(args["args"]);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    auto line = without_labels(to_node(indices[i]));
    if (line->shape.size() != 1)
      fail<ProgramError>("ix_ takes arrays of one axis, not of shape {}", to_string(line->shape));
    if (line->shape[0] == 0) line = cast(line, DType::int64);
    if (line->dtype == DType::boolean) line = flatnonzero(line, args.evaluator());
    indices[i] = {along_axis(line, i, indices.size())};
  }
  return tuple_of(std::move(indices));
}

Value call_unravel_index(Args args) {
  const auto given = args.node("indices");
  if (!is_integer(given->dtype))
    fail<ProgramError>("indices are integers, not {}", to_string(given->dtype));
  auto shape = to_shape(args["shape"]);
  check_shape(shape);
  const bool is_reversed = to_choice<bool>(args["order"], {{"C", false}, {"F", true}});
  if (is_reversed) std::ranges::reverse(shape);
  const Term flat = cast(given, DType::int64);
  const Term checked = failing_where(
      flat, (flat < 0) | (flat >= element_count(shape)),
      fmt::format("an index is out of bounds for an array of {} elements", element_count(shape)));
  std::vector<Value> indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto above = floor_divide(checked, pitches(shape)[axis]);
    indices.push_back({with_axes_of(
        axis == 0 ? above : above - floor_divide(checked, pitches(shape)[axis - 1]) * shape[axis],
        *given)});
  }
  if (is_reversed) std::ranges::reverse(indices);
  return tuple_of(std::move(indices));
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function numerics_rows[] = {
    {"erf", "x", "The error function, as in `scipy.special`",
     [](Args a) { return call_erf("error_function", a); }},
    {"erfc", "x", "1 - erf(x), accurate for large x",
     [](Args a) { return call_erf("error_complement", a); }},
    {"ix_", "*args -> tuple", "Indices that pick every combination of those given for each axis",
     call_ix},
    {"meshgrid", "*xi, copy=True, sparse=False, indexing='xy' -> tuple",
     "The coordinates of every point of a grid", call_meshgrid},
    {"polyfit", "x, y, deg, rcond=None, full=False, w=None, cov=False -> any",
     "The least-squares polynomial, from its highest power down", call_polyfit},
    {"polyval", "p, x", "A polynomial's values", call_polyval},
    {"trapezoid", "y, x=None, dx=1.0, axis=-1", "The integral by the trapezoidal rule",
     call_trapezoid},
    {"unravel_index", "indices, shape, order='C' -> tuple",
     "For flat indices, those along each axis", call_unravel_index},
    {"unwrap", "p, discont=None, axis=-1, *, period=6.283185307179586",
     "Phases without their jumps by whole periods",
     [](Args a) {
       return Value{
           unwrap(a.node("p"), a.integer("axis"), a.node("period"), a.optional_node("discont"))};
     }},
};

}  // namespace

std::span<const Function> numerics_functions() { return numerics_rows; }

}  // namespace headrace::fn
