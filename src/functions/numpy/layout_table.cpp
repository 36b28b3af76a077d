#include <numeric>
#include "functions/numpy/differences.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/registry/function.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/views.hpp"

namespace headrace::fn {
namespace {

std::vector<NodePtr> parts_of(Args args) {
  std::vector<NodePtr> parts;
  for (const auto& item : unpack(args["arrays"])) parts.push_back(to_node(item));
  return parts;
}

Value call_pad(Args args) {
  const auto x = args.node("array");
  const auto given = args.node("pad_width");
  if (is_inexact(given->dtype)) fail<ProgramError>("pad_width is made of integers");
  const auto numbers = args.evaluator().integers(given);
  const Shape pairs{std::ssize(x->shape), 2};
  broadcast(given, pairs);
  std::vector<Padding> widths;
  const auto each = given->shape.empty() ? 1 : static_cast<std::size_t>(given->shape.back());
  for (std::size_t i = 0; i < numbers.size(); i += each)
    widths.push_back({numbers[i], numbers[i + each - 1]});
  const auto mode =
      args.optional("mode",
                    [](const Value& value) {
                      return to_choice<Boundary>(value, {{"constant", Boundary::constant},
                                                         {"edge", Boundary::nearest},
                                                         {"reflect", Boundary::mirror},
                                                         {"symmetric", Boundary::reflect},
                                                         {"wrap", Boundary::wrap}});
                    })
          .value_or(Boundary::constant);
  const auto values = args.optional_node("constant_values");
  if (values && mode != Boundary::constant)
    fail<ProgramError>("only the constant mode takes constant_values");
  return {pad(x, widths, mode, values)};
}

Value call_gradient(Args args) {
  const auto x = args.node("f");
  Shape axes(x->shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  axes = args.axes().listed.value_or(axes);
  std::vector<NodePtr> spacings;
  for (const auto* name : {"dx", "dy", "dz", "dw"}) {
    if (const auto spacing = args.optional_node(name)) spacings.push_back(spacing);
  }
  if (spacings.empty()) spacings.push_back(number(1.0));
  if (spacings.size() != axes.size() && (spacings.size() != 1 || !spacings[0]->shape.empty()))
    fail<ProgramError>("gradient takes one spacing, or one for each of its {} axes", axes.size());
  std::vector<Value> results;
  for (std::size_t i = 0; i < axes.size(); ++i)
    results.push_back(
        {gradient(x, spacings[i % spacings.size()], axes[i], args.integer("edge_order"))});
  return results.size() == 1 ? results[0] : tuple_of(std::move(results));
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function layout_rows[] = {
    {"broadcast_to", "array, shape", "The array, repeated to fill a shape",
     [](Args a) { return Value{broadcast(as_array(a.node("array")), to_shape(a["shape"]))}; }},
    {"concatenate", "arrays, axis=0, *, dtype=None",
     "The arrays, joined along an axis that they have",
     [](Args a) { return Value{concatenate(parts_of(a), a.axis(), a.dtype())}; }},
    {"cumprod", "a, axis=None, dtype=None", "The running product",
     [](Args a) { return Value{cumprod(a.node("a"), a.axis(), a.dtype())}; }},
    {"cumsum", "a, axis=None, dtype=None", "The running sum",
     [](Args a) { return Value{cumsum(a.node("a"), a.axis(), a.dtype())}; }},
    {"diff", "a, n=1, axis=-1, prepend=None, append=None",
     "The differences of neighbours, taken n times",
     [](Args a) {
       return Value{diff(a.node("a"), a.integer("n"), a.integer("axis"), a.optional_node("prepend"),
                         a.optional_node("append"))};
     }},
    {"flip", "m, axis=None", "The array in reverse order along some axes",
     [](Args a) { return Value{flip(a.node("m"), a.axes())}; }},
    {"gradient", "f, dx=None, dy=None, dz=None, dw=None, *, axis=None, edge_order=1 -> any",
     "The derivative along each axis, by central differences", call_gradient},
    {"moveaxis", "a, source, destination", "The array with some axes moved",
     [](Args a) {
       return Value{moveaxis(a.node("a"), to_shape(a["source"]), to_shape(a["destination"]))};
     }},
    {"pad", "array, pad_width, mode='constant', *, constant_values=0",
     "The array with more elements at its edges", call_pad},
    {"repeat", "a, repeats, axis=None", "Each element, several times in a row",
     [](Args a) { return Value{repeat(a.node("a"), a.node("repeats"), a.axis(), a.evaluator())}; }},
    {"roll", "a, shift, axis=None",
     "The array shifted, with what leaves at one end entering at the other",
     [](Args a) { return Value{roll(a.node("a"), to_shape(a["shift"]), a.axes())}; }},
    {"stack", "arrays, axis=0, *, dtype=None", "The arrays, joined along a new axis",
     [](Args a) { return Value{stack_along(parts_of(a), a.integer("axis"), a.dtype())}; }},
    {"swapaxes", "a, axis1, axis2", "The array with two axes exchanged",
     [](Args a) {
       return Value{swapaxes(a.node("a"), to_integer(a["axis1"]), to_integer(a["axis2"]))};
     }},
    {"tile", "A, reps", "The whole array, several times along each axis",
     [](Args a) { return Value{tile(a.node("A"), to_shape(a["reps"]))}; }},
    {"transpose", "a, axes=None", "The array with its axes in another order, by default reversed",
     [](Args a) { return Value{transpose(a.node("a"), a.axes("axes"))}; }},
};

}  // namespace

std::span<const Function> layout_functions() { return layout_rows; }

}  // namespace headrace::fn
