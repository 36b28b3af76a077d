#include "graph/build/elementwise.hpp"

#include <algorithm>

#include <cmath>
#include "core/errors.hpp"
#include "graph/alignment.hpp"
#include "graph/build/views.hpp"
#include "graph/inputs.hpp"
#include "graph/labels.hpp"
#include "ops/promotion.hpp"

namespace headrace::graph {
namespace {

using ops::Rule;

std::vector<ops::OperandType> types_of(const std::vector<NodePtr>& operands) {
  std::vector<ops::OperandType> types;
  types.reserve(operands.size());
  for (const auto& operand : operands) types.push_back({operand->dtype, operand->weak});
  return types;
}

DType computation_dtype(const ops::Function& function, const std::vector<NodePtr>& operands) {
  try {
    return ops::computation_dtype(function, types_of(operands));
  } catch (const ProgramError& error) {
    throw ProgramError(error.what() + raw_hint(operands));
  }
}

/// Compares integers whose common dtype cannot hold both. Null if it can.
NodePtr compare_exactly(std::string_view name, const std::vector<NodePtr>& operands, DType common) {
  if (!is_integer(operands[0]->dtype) || !is_integer(operands[1]->dtype)) return nullptr;
  for (std::size_t side = 0; side < 2; ++side) {
    const auto& x = operands[side];
    // The answer if x lies below, or above, all that the other operand can hold.
    const auto outside = [&](double sign) {
      return ufunc(name, {number(side == 0 ? sign : 0.0), number(side == 0 ? 0.0 : sign)});
    };
    if (const auto* known = x->as<Constant>();
        x->weak && known && !ops::fits(known->value, common)) {
      if (operands[1 - side]->weak)
        return ufunc(name, {as_array(operands[0]), as_array(operands[1])});
      return broadcast(outside(ops::to_double(known->value)), broadcast_shapes(operands));
    }
    if (is_inexact(common) && x->dtype != DType::uint64) {
      return ufunc(
          "where",
          {ufunc("less", {x, whole_number(0)}), outside(-1),
           ufunc(name, {cast(operands[0], DType::uint64), cast(operands[1], DType::uint64)})});
    }
  }
  return nullptr;
}

/// NumPy computes these powers by other functions, which are faster and round better.
NodePtr simple_power(const std::vector<NodePtr>& operands, DType dtype) {
  const auto* known = operands[1]->as<Constant>();
  if (known == nullptr || is_complex(operands[1]->dtype)) return nullptr;
  const double exponent = ops::to_double(known->value);
  if (is_integer(dtype) && exponent < 0) {
    fail<ProgramError>(
        "integers cannot be raised to negative integer powers; cast to a float first");
  }
  auto base = cast(operands[0], dtype);
  if (exponent == 1) return base;
  if (exponent == 2) return ufunc("square", {base});
  if (exponent == 0.5) return ufunc("sqrt", {base});
  return exponent == -1 ? ufunc("reciprocal", {base}) : nullptr;
}

/// Its square, a power spectrum's, needs no root.
bool is_complex_abs(const Node& node) {
  const auto* apply = node.as<Apply>();
  return apply != nullptr && apply->function == ops::find_function("abs") &&
         is_complex(node.arguments[0]->dtype);
}

}  // namespace

NodePtr cast(const NodePtr& x, DType dtype) {
  if (x->dtype == dtype && !x->weak) return x;
  const bool truncates = is_inexact(x->dtype) && is_integer(dtype);
  if (const auto* known = x->as<Constant>()) {
    if (truncates && std::isnan(ops::to_double(known->value)))
      fail<ProgramError>("NaN cannot become an integer");
    if (x->weak) return constant(known->value, dtype);
    return constant(ops::decode(ops::encode(known->value, dtype).data(), dtype), dtype);
  }
  Node node{Cast{}, {x}, dtype, x->shape};
  if (truncates) node.hazard = hazard(Hazard::Kind::nan_cast);
  if (is_complex(x->dtype) && !is_complex(dtype) && dtype != DType::boolean) {
    node.warning = "casting complex numbers to a real dtype discards their imaginary parts";
  }
  return make(std::move(node));
}

NodePtr astype(const NodePtr& x, DType dtype) { return cast(as_unpacked(x), dtype); }

NodePtr truncated(const NodePtr& x, DType dtype) { return make({Cast{}, {x}, dtype, x->shape}); }

NodePtr narrowed(const NodePtr& x, DType dtype, std::string_view function, std::string remedy) {
  auto result = cast(x, dtype);
  if (!is_integer(x->dtype) || x->dtype == dtype || result->as<Cast>() == nullptr ||
      !is_checked(function, dtype))
    return result;
  return with_hazard(result, hazard(Hazard::Kind::wraps, {}, std::move(remedy)));
}

NodePtr reinterpret(const NodePtr& x, DType dtype) {
  return x->dtype == dtype ? x : make({Cast{.keeps_bits = true}, {x}, dtype, x->shape});
}

DType common_dtype(const std::vector<NodePtr>& operands) {
  return ops::promote(types_of(operands));
}

NodePtr ufunc(std::string_view name, const std::vector<NodePtr>& operands) {
  const auto* function = ops::find_function(name);
  if (function == nullptr) {
    fail<ProgramError>("there is no function '{}'{}", printable(name),
                       did_you_mean(name, ops::function_names()));
  }
  if (operands.size() != function->arity) {
    fail<ProgramError>("{} takes {} argument{}, not {}", name, function->arity,
                       function->arity == 1 ? "" : "s", operands.size());
  }
  for (const auto& operand : operands) require_usable(*operand);
  const Shape shape = broadcast_shapes(operands);
  require_aligned(operands);
  const DType dtype = computation_dtype(*function, operands);
  if (function->rule == Rule::rounding && !is_inexact(dtype)) return as_array(operands[0]);
  if (function->rule == Rule::comparison) {
    if (auto exact = compare_exactly(name, operands, dtype)) return exact;
  }
  if (function->name == "power") {
    if (auto simple = simple_power(operands, dtype)) return simple;
  }
  if (function->name == "square" && is_complex_abs(*operands[0]))
    return primitive("squared_abs", operands[0]->arguments);

  const DType computed = dtype == DType::float16 ? DType::float32 : dtype;
  Node node{Apply{function}, {}, function->result(computed), shape};
  for (const auto& operand : operands) {
    const bool condition = function->rule == Rule::choice && node.arguments.empty();
    const auto typed =
        condition ? cast(operand, DType::boolean) : cast(cast(operand, dtype), computed);
    node.arguments.push_back(broadcast(typed, shape));
  }
  if (is_checked(function->name, dtype)) node.hazard = hazard(Hazard::Kind::wraps);
  return cast(make(std::move(node)), function->result(dtype));
}

NodePtr primitive(std::string_view name, std::vector<NodePtr> operands) {
  const Shape shape = broadcast_shapes(operands);
  const auto& function = ops::primitive(name);
  const DType dtype = function.result(operands[0]->dtype);
  for (auto& operand : operands) operand = broadcast(operand, shape);
  return make({Apply{&function}, std::move(operands), dtype, shape});
}

}  // namespace headrace::graph
