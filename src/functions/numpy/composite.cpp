#include "functions/numpy/composite.hpp"

#include <cmath>
#include <limits>

#include "core/errors.hpp"

namespace headrace::fn {
namespace {

/// Applies `part` to each part of a complex array. Both results must be finite.
template <class Part>
NodePtr by_parts(const NodePtr& z, Part part) {
  const auto imaginary =
      ufunc("multiply", {part(ufunc("imag", {z})), number(std::complex(0.0, 1.0))});
  return ufunc("add", {part(ufunc("real", {z})), imaginary});
}

double largest_finite(DType dtype) {
  if (dtype == DType::float16) return 65504;
  return dtype == DType::float32 ? std::numeric_limits<float>::max()
                                 : std::numeric_limits<double>::max();
}

}  // namespace

NodePtr clip(const NodePtr& x, NodePtr low, NodePtr high) {
  // As in NumPy, a Python integer that lies beyond every value of the dtype is no bound.
  const auto beyond = [&](const NodePtr& bound, double side) {
    const auto* known = bound && bound->weak ? bound->as<Constant>() : nullptr;
    return known && !ops::fits(known->value, x->dtype) && ops::to_double(known->value) * side > 0;
  };
  if (beyond(low, -1)) low = nullptr;
  if (beyond(high, 1)) high = nullptr;
  auto result = as_array(x);
  result = cast(result, common_dtype({result, low ? low : result, high ? high : result}));
  if (low) result = ufunc("maximum", {result, low});
  return high ? ufunc("minimum", {result, high}) : result;
}

NodePtr round(const NodePtr& x, std::int64_t decimals) {
  if (is_integer(x->dtype)) {
    return decimals >= 0 ? as_array(x)
                         : truncated(round(cast(x, DType::float64), decimals), x->dtype);
  }
  if (decimals == 0) return ufunc("rint", {x});
  const auto scale = number(std::pow(10.0, std::abs(static_cast<double>(decimals))));
  const auto scaled = ufunc(decimals > 0 ? "multiply" : "divide", {x, scale});
  return ufunc(decimals > 0 ? "divide" : "multiply", {ufunc("rint", {scaled}), scale});
}

NodePtr complex_of(const NodePtr& real, const NodePtr& imaginary) {
  const auto dtype = real->dtype == DType::float64 ? DType::complex128 : DType::complex64;
  return primitive("pair", {cast(real, dtype), cast(imaginary, dtype)});
}

NodePtr angle(const NodePtr& z) {
  return ufunc("arctan2",
               {is_complex(z->dtype) ? ufunc("imag", {z}) : whole_number(0), ufunc("real", {z})});
}

NodePtr nan_to_num(const NodePtr& x, const Replacements& with) {
  if (is_complex(x->dtype)) {
    return by_parts(x, [&](const NodePtr& part) { return nan_to_num(part, with); });
  }
  auto result = as_array(x);
  if (!is_inexact(x->dtype)) return result;
  const auto replace = [&](std::string_view test, const NodePtr& given, double otherwise) {
    result = ufunc("where",
                   {ufunc(test, {x}), cast(given ? given : number(otherwise), x->dtype), result});
  };
  replace("isnan", with.nan, 0);
  replace("isposinf", with.posinf, largest_finite(x->dtype));
  replace("isneginf", with.neginf, -largest_finite(x->dtype));
  return result;
}

NodePtr isclose(const NodePtr& a, const NodePtr& b, const Tolerance& tolerance) {
  const auto y = operate("multiply", {b, number(1.0)});
  const auto allowed = operate(
      "add",
      {number(tolerance.atol), operate("multiply", {number(tolerance.rtol), operate("abs", {y})})});
  const auto near = ufunc("less_equal", {operate("abs", {operate("subtract", {a, y})}), allowed});
  auto close = ufunc(
      "logical_or", {ufunc("logical_and", {near, ufunc("isfinite", {y})}), ufunc("equal", {a, y})});
  if (!tolerance.equal_nan) return close;
  return ufunc("logical_or",
               {close, ufunc("logical_and", {ufunc("isnan", {a}), ufunc("isnan", {y})})});
}

NodePtr nextafter(const NodePtr& from, const NodePtr& to) {
  const auto dtype = ufunc("copysign", {from, to})->dtype;
  if (dtype == DType::float16) fail<ProgramError>("nextafter takes float32 or float64");
  const auto [a, b] = std::pair(Term(from).as(dtype), Term(to).as(dtype));
  return where(is_nan(b) | equal(a, b), b, primitive("next_toward", {a, b}));
}

}  // namespace headrace::fn
