// Creating, reshaping and casting, and what is composed of elementwise functions.
#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/random.hpp"
#include "functions/registry/function.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/operators.hpp"
#include "graph/build/reduce.hpp"
#include "graph/build/views.hpp"
#include "graph/inputs.hpp"

namespace headrace::fn {
namespace {

NodePtr array_of(Args args, std::string_view name) { return as_array(args.node(name)); }

Value filled(Args args, const NodePtr& value) {
  return {full(to_shape(args["shape"]), value, args.dtype())};
}

Value filled_like(Args args, const NodePtr& value) {
  const auto model = args.node("a");
  return {full(args.optional("shape", to_shape).value_or(model->shape), value,
               args.dtype().value_or(model->dtype))};
}

template <DType Type>
Value python_number(Args args) {
  const auto x = args.node("x");
  if (!x->shape.empty()) return {astype(x, Type)};
  // An integer may be wanted as a length, as in int(round(rate * seconds)).
  return {to_number(is_integer(Type) ? args.evaluator().settled(x) : x, Type)};
}

Value call_arange(Args args) {
  auto start = as_constant(args.optional_node("start"));
  auto stop = as_constant(args.optional_node("stop"));
  const auto step = as_constant(args.optional_node("step"));
  if (!stop) std::swap(start, stop);
  if (!stop) fail<ProgramError>("arange needs its argument 'stop'");
  return {
      arange(start ? start : whole_number(0), stop, step ? step : whole_number(1), args.dtype())};
}

Value call_clip(Args args) {
  const auto either = [&](std::string_view name, std::string_view other) {
    if (args.optional_node(name) && args.optional_node(other))
      fail<ProgramError>("clip is given both {} and {}", name, other);
    return args.optional_node(args.optional_node(name) ? name : other);
  };
  return {clip(args.node("a"), either("a_min", "min"), either("a_max", "max"))};
}

Value call_isclose(Args args) {
  Tolerance tolerance;
  tolerance.rtol = args.real("rtol");
  tolerance.atol = args.real("atol");
  tolerance.equal_nan = args.flag("equal_nan");
  return {isclose(args.node("a"), args.node("b"), tolerance)};
}

Value call_len(Args args) {
  if (const auto* items = args["x"].items()) return {whole_number(std::ssize(*items))};
  if (args.node("x")->shape.empty()) fail<ProgramError>("a single number has no length");
  return {whole_number(args.node("x")->shape[0])};
}

Value call_size(Args args) {
  const auto shape = args.node("a")->shape;
  return {whole_number(element_count(restrict_to(shape, normal_axes(args.axes(), shape.size()))))};
}

RandomOptions drawn(Args args) {
  return {args.optional("size", to_shape), args.dtype(), args.optional("seed", to_seed)};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function numpy_rows[] = {
    {"allclose", "a, b, rtol=1e-05, atol=1e-08, equal_nan=False",
     "Whether all elements of a and b are close",
     [](Args a) { return Value{reduce("all", to_node(call_isclose(a)), {})}; }},
    {"angle", "z, deg=False", "The angle of a complex number",
     [](Args a) {
       const auto radians = angle(a.node("z"));
       return Value{a.flag("deg") ? ufunc("rad2deg", {radians}) : radians};
     }},
    {"arange", "start=None, stop=None, step=1, dtype=None",
     "Evenly spaced numbers, up to but without stop", call_arange},
    {"array", "a, dtype=None, *, copy=True", "An array of a list, or of arrays of one shape",
     [](Args a) { return Value{as_array(to_node(a["a"], a.dtype()))}; }},
    {"astype", "x, dtype, *, copy=True", "The elements, cast to a dtype",
     [](Args a) { return Value{astype(array_of(a, "x"), to_dtype(a["dtype"]))}; }},
    {"clip", "a, a_min=None, a_max=None, *, min=None, max=None",
     "The elements, kept between two bounds", call_clip},
    {"complex", "x, imag=None", "A complex number",
     [](Args a) {
       const auto real = to_node(python_number<DType::complex128>(a));
       const auto imag = a.optional_node("imag");
       return Value{imag ? operate("add", {real, operate("multiply",
                                                         {imag, number(std::complex(0.0, 1.0))})})
                         : real};
     }},
    {"copy", "a", "The same array", [](Args a) { return Value{array_of(a, "a")}; }},
    {"decode_cf", "x", "The decoded values of an input, which an output then stores unpacked",
     [](Args a) { return Value{decode_cf(a.node("x"))}; }},
    {"divmod", "a, b -> tuple", "The floor of the quotient, and the remainder",
     [](Args a) {
       const std::vector both{a.node("a"), a.node("b")};
       return tuple_of({Value{operate("floor_divide", both)}, Value{operate("remainder", both)}});
     }},
    {"expand_dims", "a, axis", "The array with new axes of length 1",
     [](Args a) { return Value{expand_dims(array_of(a, "a"), to_shape(a["axis"]))}; }},
    {"float", "x", "A floating-point number", python_number<DType::float64>},
    {"full", "shape, fill_value, dtype=None", "An array of one value",
     [](Args a) { return filled(a, a.node("fill_value")); }},
    {"full_like", "a, fill_value, dtype=None, *, shape=None",
     "An array of one value, with the shape and dtype of a",
     [](Args a) { return filled_like(a, a.node("fill_value")); }},
    {"int", "x", "An integer", python_number<DType::int64>},
    {"isclose", "a, b, rtol=1e-05, atol=1e-08, equal_nan=False",
     "Whether each element of a is within a tolerance of b", call_isclose},
    {"len", "x", "The length of the first axis, or of a list", call_len},
    {"linspace", "start, stop, num=50, endpoint=True, *, dtype=None",
     "So many evenly spaced numbers",
     [](Args a) {
       return Value{linspace(a.node("start"), a.node("stop"), a.integer("num"),
                             {a.optional("endpoint", to_bool).value_or(true), a.dtype()})};
     }},
    {"nan_to_num", "x, copy=True, nan=0.0, posinf=None, neginf=None",
     "The elements, with finite numbers in the place of NaN and infinity",
     [](Args a) {
       return Value{nan_to_num(a.node("x"), {a.optional_node("nan"), a.optional_node("posinf"),
                                             a.optional_node("neginf")})};
     }},
    {"ndim", "a", "The number of axes",
     [](Args a) { return Value{whole_number(std::ssize(a.node("a")->shape))}; }},
    {"nextafter", "x1, x2", "The float beside x1 on the side of x2",
     [](Args a) { return Value{nextafter(a.node("x1"), a.node("x2"))}; }},
    {"ones", "shape, dtype=None", "An array of ones",
     [](Args a) { return filled(a, number(1.0)); }},
    {"ones_like", "a, dtype=None, *, shape=None", "Ones, with the shape and dtype of a",
     [](Args a) { return filled_like(a, number(1.0)); }},
    {"random.integers", "low, high=None, size=None, dtype=None, *, seed=None",
     "Random integers from low, up to but without high",
     [](Args a) {
       return Value{random::integers(as_constant(a.node("low")),
                                     as_constant(a.optional_node("high")), drawn(a))};
     }},
    {"random.lognormal", "mean=0.0, sigma=1.0, size=None, *, dtype=None, seed=None",
     "Random numbers whose logarithms are normal",
     [](Args a) {
       return Value{random::lognormal(a.optional_node("mean"), a.optional_node("sigma"), drawn(a))};
     }},
    {"random.normal", "loc=0.0, scale=1.0, size=None, *, dtype=None, seed=None",
     "Random numbers of a normal distribution",
     [](Args a) {
       return Value{random::normal(a.optional_node("loc"), a.optional_node("scale"), drawn(a))};
     }},
    {"random.poisson", "lam=1.0, size=None, *, dtype=None, seed=None",
     "Random counts of a Poisson distribution",
     [](Args a) { return Value{random::poisson(a.optional_node("lam"), drawn(a))}; }},
    {"random.uniform", "low=0.0, high=1.0, size=None, *, dtype=None, seed=None",
     "Random numbers from low, up to but without high",
     [](Args a) {
       return Value{random::uniform(a.optional_node("low"), a.optional_node("high"), drawn(a))};
     }},
    {"ravel", "a", "All elements along one axis, in C order",
     [](Args a) { return Value{reshape(array_of(a, "a"), {-1})}; }},
    {"raw", "x", "The numbers of an input as they are stored, with all their attributes",
     [](Args a) { return Value{raw(a.node("x"))}; }},
    {"reshape", "a, shape", "The same elements in another shape, of which one length may be -1",
     [](Args a) { return Value{reshape(array_of(a, "a"), to_shape(a["shape"]))}; }},
    {"round", "a, decimals=0", "The elements, rounded to so many decimals, and halves to even",
     [](Args a) { return Value{fn::round(a.node("a"), a.integer("decimals"))}; }},
    {"shape", "a -> tuple", "The length of each axis",
     [](Args a) { return tuple_of(a.node("a")->shape); }},
    {"size", "a, axis=None", "The number of elements", call_size},
    {"squeeze", "a, axis=None", "The array without axes of length 1",
     [](Args a) { return Value{squeeze(array_of(a, "a"), a.axes())}; }},
    {"zeros", "shape, dtype=None", "An array of zeros",
     [](Args a) { return filled(a, number(0.0)); }},
    {"zeros_like", "a, dtype=None, *, shape=None", "Zeros, with the shape and dtype of a",
     [](Args a) { return filled_like(a, number(0.0)); }},
};

}  // namespace

std::span<const Function> numpy_functions() { return numpy_rows; }

}  // namespace headrace::fn
