#include "graph/build/operators.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "graph/build/elementwise.hpp"
#include "ops/elements.hpp"
#include "ops/promotion.hpp"

namespace headrace::graph {
namespace {

using ops::Integer;
using ops::Scalar;
using Folded = std::optional<Scalar>;

/// Integers beyond this become floats, which leaves room for exact sums and estimates of products.
constexpr double largest_exact = 0x1p120;

template <class T>
Folded fold_shared(std::string_view name, T a, T b) {
  if (name == "add") return a + b;
  if (name == "subtract") return a - b;
  if (name == "multiply") return a * b;
  if (name == "negative") return -a;
  if (name == "positive") return a;
  if (name == "equal") return a == b;
  if (name == "not_equal") return a != b;
  if constexpr (!std::is_same_v<T, std::complex<double>>) {
    if (name == "abs") return a <= 0 ? 0 - a : a;
    if (name == "less") return a < b;
    if (name == "less_equal") return a <= b;
    if (name == "greater") return a > b;
    if (name == "greater_equal") return a >= b;
  }
  return std::nullopt;
}

Folded fold_complex(std::string_view name, std::complex<double> a, std::complex<double> b) {
  if (name == "divide") return a / b;
  if (name == "abs") return std::abs(a);
  if (name != "power") return fold_shared(name, a, b);
  using ops::portable::c128;
  const auto power = ops::portable::pow(c128{a.real(), a.imag()}, c128{b.real(), b.imag()});
  return std::complex(power.re, power.im);
}

Folded fold_real(std::string_view name, double a, double b) {
  if (name == "divide") return a / b;
  if (name == "floor_divide") return ops::portable::floored_quotient(a, b);
  if (name == "remainder") return ops::portable::floored_remainder(a, b);
  if (name != "power") return fold_shared(name, a, b);
  return a < 0 && std::isfinite(b) && b != std::floor(b) ? fold_complex(name, a, b)
                                                         : std::pow(a, b);
}

Folded fold_integer(std::string_view name, Integer a, Integer b) {
  const auto [x, y] = std::pair(static_cast<double>(a), static_cast<double>(b));
  if (name == "left_shift" || name == "right_shift") {
    if (b < 0) fail<ProgramError>("a shift count cannot be negative");
    const auto count = std::min<Integer>(b, 4096);
    const Scalar factor = *fold_integer("power", 2, count);
    if (const auto* exact = std::get_if<Integer>(&factor)) {
      return fold_integer(name == "left_shift" ? "multiply" : "floor_divide", a, *exact);
    }
    if (name == "right_shift" || a == 0) return Integer{a < 0 ? -1 : 0};
    return std::ldexp(x, static_cast<int>(count));
  }
  if (name == "bitwise_and") return a & b;
  if (name == "bitwise_or") return a | b;
  if (name == "bitwise_xor") return a ^ b;
  if (name == "invert") return ~a;
  const auto estimate = fold_real(name, x, y);
  if (!estimate || name == "divide" || (name == "power" && b < 0) ||
      std::abs(ops::to_double(*estimate)) > largest_exact) {
    return estimate;
  }
  if (name == "floor_divide" || name == "remainder") {
    const Integer quotient = a / b - (a % b != 0 && (a < 0) != (b < 0));
    return name == "remainder" ? a - quotient * b : quotient;
  }
  if (name != "power") return fold_shared(name, a, b);
  Integer power = 1;
  for (auto left = b > 128 ? 128 + b % 2 : b; left > 0; --left) power *= a;
  return power;
}

Integer to_integer(const Scalar& value) {
  const auto* truth = std::get_if<bool>(&value);
  return truth != nullptr ? Integer{*truth} : std::get<Integer>(value);
}

Folded fold(std::string_view name, const Scalar& a, const Scalar& b) {
  const bool divides = name == "divide" || name == "floor_divide" || name == "remainder";
  if (divides && ops::to_complex(b) == 0.0) fail<ProgramError>("division by zero");
  const Scalar& wider = a.index() > b.index() ? a : b;
  if (std::holds_alternative<std::complex<double>>(wider)) {
    return fold_complex(name, ops::to_complex(a), ops::to_complex(b));
  }
  if (std::holds_alternative<double>(wider)) {
    return fold_real(name, ops::to_double(a), ops::to_double(b));
  }
  const auto result = fold_integer(name, to_integer(a), to_integer(b));
  if (result && std::isinf(ops::to_double(*result)) && to_integer(a) != 0)
    fail<ProgramError>("this integer is too large, even for a float");
  const bool logic = std::holds_alternative<bool>(wider) && name.starts_with("bitwise_");
  return logic ? Scalar(to_integer(*result) != 0) : result;
}

/// Arithmetic on known numbers that have dtypes, as attributes do, gives a known number too, unless
/// NumPy's result would differ from Python's.
NodePtr folded_with_dtype(std::string_view name, const std::vector<NodePtr>& operands,
                          NodePtr result) {
  constexpr std::array exact{"add", "subtract", "multiply", "divide", "floor_divide", "negative"};
  const auto dtype = result->dtype;
  const auto is_known = [](const NodePtr& x) { return x->as<Constant>() != nullptr; };
  if (std::ranges::count(exact, name) == 0 || !std::ranges::all_of(operands, is_known) ||
      is_complex(dtype) || dtype == DType::boolean || (name == "floor_divide" && is_inexact(dtype)))
    return result;
  const auto a = cast(operands.front(), dtype)->as<Constant>()->value;
  const auto b = cast(operands.back(), dtype)->as<Constant>()->value;
  if (name.ends_with("divide") && ops::to_double(b) == 0) return result;
  const auto value = *fold(name, a, b);
  return value.index() == a.index() && ops::fits(value, dtype) ? constant(value, dtype) : result;
}

NodePtr weakened(const NodePtr& x) {
  Node node = *x;
  node.weak = true;
  return make(std::move(node));
}

}  // namespace

NodePtr operate(std::string_view name, const std::vector<NodePtr>& operands) {
  const auto* first = operands.front()->as<Constant>();
  const auto* last = operands.back()->as<Constant>();
  if (!std::ranges::all_of(operands, &Node::weak)) {
    // NumPy's x**2 is square(x), whose dtype differs from power's for booleans.
    const bool squares = name == "power" && last != nullptr && operands.back()->weak &&
                         last->value == Scalar(Integer{2});
    return squares ? ufunc("square", {operands.front()})
                   : folded_with_dtype(name, operands, ufunc(name, operands));
  }
  if (first != nullptr && last != nullptr) {
    if (const auto folded = fold(name, first->value, last->value)) return number(*folded);
  }
  return weakened(ufunc(name, operands));
}

NodePtr updated(std::string_view name, const NodePtr& x, const NodePtr& result) {
  if (x->shape.empty()) return result;  // NumPy's scalars, like Python's, are simply rebound.
  if (result->shape != x->shape) {
    fail<ProgramError>("an array of shape {} cannot be updated with a result of shape {}",
                       to_string(x->shape), to_string(result->shape));
  }
  if (!ops::is_same_kind_cast(result->dtype, x->dtype)) {
    fail<ProgramError>(
        "an array of {} cannot be updated with a result of {}; assign with = instead",
        to_string(x->dtype), to_string(result->dtype));
  }
  return narrowed(result, x->dtype, name);
}

NodePtr to_number(const NodePtr& x, DType dtype) {
  if (is_complex(x->dtype) && !is_complex(dtype)) {
    fail<ProgramError>("a complex number cannot become a real one; take real(x) or abs(x)");
  }
  const bool exact = is_integer(dtype) && is_integer(x->dtype);
  const auto* known = x->as<Constant>();
  if (known != nullptr && exact) return number(known->value);
  if (known != nullptr && is_integer(dtype) && !(std::abs(ops::to_double(known->value)) < 0x1p63)) {
    fail<ProgramError>("{} cannot become an integer", ops::to_text(known->value));
  }
  return weakened(cast(x, exact && x->dtype == DType::uint64 ? x->dtype : dtype));
}

}  // namespace headrace::graph
