// Finding objects in a mask, and changing them.
#include <cmath>

#include "functions/imaging/components.hpp"
#include "functions/imaging/distance.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/registry/function.hpp"
#include "functions/selection/groups.hpp"
#include "functions/selection/indexing.hpp"
#include "graph/checks/intervals.hpp"

namespace headrace::fn {
namespace {

Weights structure_of(Args args, const NodePtr& x) {
  return args.optional_node("structure") ? Weights::of(args.node("structure"), args.evaluator())
                                         : binary_structure(std::ssize(x->shape), 1);
}

NodePtr narrowest_labels(const Components& components) {
  return components.labels(components.count() <= INT32_MAX ? DType::int32 : DType::int64);
}

Value call_label(Args args) {
  const auto x = as_array(args.node("input"));
  const auto dtype = args.optional("output", to_dtype);
  if (dtype && !is_integer(*dtype))
    fail<ProgramError>("labels are integers, not {}", to_string(*dtype));
  const Components components(x, structure_of(args, x), args.evaluator());
  if (dtype && !ops::fits(ops::Integer{components.count()}, *dtype))
    fail<InputError>("there are {} objects, which {} cannot number", components.count(),
                     to_string(*dtype));
  const auto labels = narrowest_labels(components);
  return tuple_of({{with_axes_of(cast(labels, dtype.value_or(labels->dtype)), *x)},
                   {whole_number(components.count())}});
}

/// A hole is background that is not connected to a frame of background around the array.
Value call_fill_holes(Args args) {
  const auto x = cast(args.node("input"), DType::boolean);
  const auto rank = x->shape.size();
  const auto structure = structure_of(args, x);
  if (structure.shape != Shape(rank, 3))
    fail<ProgramError>("the structure must have the shape {}", to_string(Shape(rank, 3)));
  if (element_count(x->shape) == 0) return {x};
  const auto steps = pitches(structure.shape);
  const auto centre = element_count(structure.shape) / 2;
  std::vector<Padding> widths(rank);
  std::vector<Index> inside(rank, Slice{});
  std::array ends{inside, inside};
  std::size_t spanned = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    for (std::int64_t at = 0; at < centre; ++at) {
      if (structure.values[at] != 0 && at / steps[axis] % 3 != 1 &&
          structure.values[centre - steps[axis]] == 0)
        fail<ProgramError>(
            "the structure must connect direct neighbours along each axis that it spans");
    }
    if (structure.values[centre - steps[axis]] == 0) continue;
    ++spanned;
    widths[axis] = {1, 1};
    inside[axis] = Slice{1, -1};
    ends[0][axis] = Slice{0, 1};
    ends[1][axis] = Slice{-1};
  }
  if (spanned == 0) return {with_axes_of(full(x->shape, number(true), {}), *x)};
  const auto background = ~Term(pad(without_labels(x), widths, Boundary::constant));
  const auto all = narrowest_labels(Components(background, structure, args.evaluator()));
  const Term labels = index(all, inside);
  const auto outside = spanned == rank && rank > 1 ? equal(labels, 1)
                                                   : equal(labels, index(all, ends[0])) |
                                                         equal(labels, index(all, ends[1]));
  return {with_axes_of(~outside, *x)};
}

Value call_remove_small(Args args) {
  const auto x = as_array(args.node("ar"));
  if (is_inexact(x->dtype))
    fail<ProgramError>("objects are a mask or integer labels, not {}", to_string(x->dtype));
  const auto least =
      args.optional_node("max_size") ? args.real("max_size") + 1 : args.real("min_size");
  const auto labels =
      x->dtype == DType::boolean
          ? narrowest_labels(
                Components(x, binary_structure(std::ssize(x->shape), args.integer("connectivity")),
                           args.evaluator()))
          : without_labels(x);
  const auto sizes = bincount(reshape(labels, {-1}), nullptr, 1, args.evaluator());
  const auto stays = look_up(kept(Term(sizes) >= least), labels);
  return {with_axes_of(where(stays, x, cast(whole_number(0), x->dtype)), *x)};
}

Value call_distance(Args args) {
  const auto x = as_array(args.node("input"));
  if (args.flag("return_indices") || !args.flag("return_distances"))
    fail<ProgramError>("distance_transform_edt gives only the distances");
  auto spacing = args.optional_node("sampling") ? args.reals("sampling") : std::vector{1.0};
  if (spacing.size() == 1) spacing.assign(x->shape.size(), double{spacing[0]});
  if (spacing.size() != x->shape.size() ||
      !std::ranges::all_of(spacing, [](double each) { return each > 1e-100 && each < 1e100; }))
    fail<ProgramError>("the sampling is one positive number, or one for each of {} axes",
                       x->shape.size());
  return {euclidean_distances(x, spacing)};
}

/// Integers have a bin for each value, as long as that makes no more than this.
constexpr double most_otsu_bins = 1 << 20;

Value call_otsu(Args args) {
  auto x = without_labels(as_array(args.node("image")));
  if (is_complex(x->dtype) || element_count(x->shape) == 0)
    fail<ProgramError>("a threshold needs real numbers, and at least one");
  auto& evaluator = args.evaluator();
  if (is_costly(x) && !evaluator.named && !evaluator.estimates()) x = evaluator.store(x);
  const auto ends = evaluator.store(stack({reduce("min", x, {}), reduce("max", x, {})}, {2}, {}));
  const auto range = evaluator.reals(ends, "a range");
  if (!std::isfinite(range[1] - range[0]))
    fail<InputError>("threshold_otsu cannot take NaNs or infinities");
  const Term low = index(ends, {0});
  if (range[0] == range[1]) return {low};
  NodePtr counts;
  NodePtr centres;
  if (!is_inexact(x->dtype) && range[1] - range[0] < most_otsu_bins) {
    const auto bins = std::llround(range[1] - range[0]) + 1;
    counts = count_labels(Term(x).as(DType::int64) - low.as(DType::int64), bins, nullptr);
    centres = Term(iota(bins)) + low.as(DType::int64);
  } else {
    if (args.integer("nbins") < 2) fail<ProgramError>("a threshold needs at least two bins");
    const auto found =
        histogram({x}, {{args.integer("nbins"), nullptr, low, index(ends, {1})}}, nullptr, false);
    counts = found.counts;
    centres =
        (Term(slice_axis(found.edges[0], 0, {0, -1})) + slice_axis(found.edges[0], 0, {1})) / 2.0;
  }
  // Of the elements up to each bin but the last, and of those after it.
  const auto split = [](const NodePtr& each) {
    const auto sums = kept(cumsum(each, 0, DType::float64));
    const Term below = slice_axis(sums, 0, {0, -1});
    return std::pair(below, Term(index(sums, {-1})) - below);
  };
  const auto [few, many] = split(counts);
  const auto [dark, bright] = split(Term(counts) * (Term(centres).as(DType::float64) - range[0]));
  const auto apart = dark / few - bright / many;
  const auto best = reduce("argmax", few * many * apart * apart, {});
  // As a plain number, it costs a later pass nothing, and lets `label` read the image again.
  return {evaluator.store(index(look_up(centres, reshape(best, {1})), {0}))};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function object_rows[] = {
    {"imaging.remove_small_objects", "ar, min_size=64, connectivity=1, *, max_size=None",
     "The mask or the labels without objects below `min_size`, or of up to `max_size`",
     call_remove_small},
    {"imaging.threshold_otsu", "image, nbins=256",
     "The threshold that best parts the values in two", call_otsu},
    {"ndimage.binary_fill_holes", "input, structure=None",
     "The mask with the background that it encloses", call_fill_holes},
    {"ndimage.distance_transform_edt",
     "input, sampling=None, return_distances=True, return_indices=False",
     "The distance from each element to the nearest zero", call_distance},
    {"ndimage.generate_binary_structure", "rank, connectivity",
     "The neighbours that differ along at most so many axes",
     [](Args a) {
       const auto structure = binary_structure(a.integer("rank"), a.integer("connectivity"));
       return Value{cast(literal(structure.values, structure.shape), DType::boolean)};
     }},
    {"ndimage.label", "input, structure=None, output=None -> any",
     "A number for each connected object, and how many there are", call_label},
};

}  // namespace

std::span<const Function> object_functions() { return object_rows; }

}  // namespace headrace::fn
