#include "functions/ndimage/filters.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/registry/function.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"

namespace headrace::fn {
namespace {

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
  options.axes = args.integer("axis");
  return options;
}

template <auto Options>
Value call_gaussian(Args args) {
  const GaussianOptions gaussian{args.optional("order", to_shape).value_or(Shape{0}),
                                 args.real("truncate"),
                                 args.optional("radius", to_shape).value_or(Shape{})};
  return {gaussian_filter(args.node("input"), args.reals("sigma"), gaussian, Options(args))};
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

template <Pick... Steps>
Value call_morphology(Args args) {
  const auto structure =
      args.optional_node("structure") ? std::optional(weights_of(args, "structure")) : std::nullopt;
  const auto options = filter_options(args);
  const MorphologyOptions how{options.axes, args.integer("iterations"), args.flag("border_value"),
                              options.origin};
  auto result = args.node("input");
  for (const auto step : {Steps...})
    result = binary_morphology(step, result, structure, args.optional_node("mask"), how);
  return {cast(result, options.output.value_or(DType::boolean))};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function ndimage_rows[] = {
    {"ndimage.binary_closing",
     "input, structure=None, iterations=1, output=None, origin=0, mask=None, border_value=0, "
     "brute_force=False, *, axes=None",
     "A dilation and then an erosion, which close small gaps",
     call_morphology<Pick::maximum, Pick::minimum>},
    {"ndimage.binary_dilation",
     "input, structure=None, iterations=1, mask=None, output=None, border_value=0, origin=0, "
     "brute_force=False, *, axes=None",
     "True wherever the structure touches a true element", call_morphology<Pick::maximum>},
    {"ndimage.binary_erosion",
     "input, structure=None, iterations=1, mask=None, output=None, border_value=0, origin=0, "
     "brute_force=False, *, axes=None",
     "True wherever the structure covers only true elements", call_morphology<Pick::minimum>},
    {"ndimage.binary_opening",
     "input, structure=None, iterations=1, output=None, origin=0, mask=None, border_value=0, "
     "brute_force=False, *, axes=None",
     "An erosion and then a dilation, which remove small parts",
     call_morphology<Pick::minimum, Pick::maximum>},
    {"ndimage.convolve",
     "input, weights, output=None, mode='reflect', cval=0.0, origin=0, *, axes=None",
     "The convolution with small weights", call_weigh<Weighing::convolve, weigh, filter_options>},
    {"ndimage.convolve1d",
     "input, weights, axis=-1, output=None, mode='reflect', cval=0.0, origin=0",
     "The convolution along one axis", call_weigh<Weighing::convolve, weigh1d, line_options>},
    {"ndimage.correlate",
     "input, weights, output=None, mode='reflect', cval=0.0, origin=0, *, axes=None",
     "The correlation with small weights", call_weigh<Weighing::correlate, weigh, filter_options>},
    {"ndimage.correlate1d",
     "input, weights, axis=-1, output=None, mode='reflect', cval=0.0, origin=0",
     "The correlation along one axis", call_weigh<Weighing::correlate, weigh1d, line_options>},
    {"ndimage.gaussian_filter",
     "input, sigma, order=0, output=None, mode='reflect', cval=0.0, truncate=4.0, *, radius=None, "
     "axes=None",
     "The array smoothed by a Gaussian, or by its derivative", call_gaussian<filter_options>},
    {"ndimage.gaussian_filter1d",
     "input, sigma, axis=-1, order=0, output=None, mode='reflect', cval=0.0, truncate=4.0, *, "
     "radius=None",
     "A Gaussian filter along one axis", call_gaussian<line_options>},
    {"ndimage.laplace", "input, output=None, mode='reflect', cval=0.0, *, axes=None",
     "The sum of the second differences along all axes",
     [](Args a) { return Value{laplace(a.node("input"), filter_options(a))}; }},
    {"ndimage.maximum_filter",
     "input, size=None, footprint=None, output=None, mode='reflect', cval=0.0, origin=0, *, "
     "axes=None",
     "The largest element of each neighbourhood", call_rank<Pick::maximum, filter_options>},
    {"ndimage.maximum_filter1d",
     "input, size, axis=-1, output=None, mode='reflect', cval=0.0, origin=0",
     "A maximum filter along one axis", call_rank<Pick::maximum, line_options>},
    {"ndimage.median_filter",
     "input, size=None, footprint=None, output=None, mode='reflect', cval=0.0, origin=0, *, "
     "axes=None",
     "The median of each neighbourhood", call_rank<Pick::median, filter_options>},
    {"ndimage.minimum_filter",
     "input, size=None, footprint=None, output=None, mode='reflect', cval=0.0, origin=0, *, "
     "axes=None",
     "The smallest element of each neighbourhood", call_rank<Pick::minimum, filter_options>},
    {"ndimage.minimum_filter1d",
     "input, size, axis=-1, output=None, mode='reflect', cval=0.0, origin=0",
     "A minimum filter along one axis", call_rank<Pick::minimum, line_options>},
    {"ndimage.sobel", "input, axis=-1, output=None, mode='reflect', cval=0.0",
     "The Sobel derivative along one axis",
     [](Args a) { return Value{sobel(a.node("input"), a.integer("axis"), filter_options(a))}; }},
    {"ndimage.uniform_filter",
     "input, size=3, output=None, mode='reflect', cval=0.0, origin=0, *, axes=None",
     "The mean of each neighbourhood", call_uniform<filter_options>},
    {"ndimage.uniform_filter1d",
     "input, size, axis=-1, output=None, mode='reflect', cval=0.0, origin=0",
     "A running mean along one axis", call_uniform<line_options>},
};

}  // namespace

std::span<const Function> ndimage_functions() { return ndimage_rows; }

}  // namespace headrace::fn
