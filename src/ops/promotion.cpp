#include "ops/promotion.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace headrace::ops {
namespace {

/// The smallest float that holds every value, or else float64.
DType smallest_float(DType dtype) {
  if (is_inexact(dtype)) return dtype;
  return *make_dtype(Kind::floating, std::min<std::size_t>(2 * item_bytes(dtype), 8));
}

/// Signed and unsigned are one kind to a Python integer.
Kind weak_kind(DType dtype) { return is_integer(dtype) ? Kind::signed_integer : kind_of(dtype); }

DType floating_dtype(std::span<const OperandType> operands) {
  const DType common = promote(operands);
  const bool any_weak = std::ranges::any_of(operands, &OperandType::weak);
  if (is_inexact(common) || any_weak) return smallest_float(common);
  DType result = DType::float16;
  for (const auto& operand : operands) result = promote(result, smallest_float(operand.dtype));
  return result;
}

DType dtype_by_rule(const Function& function, std::span<const OperandType> operands) {
  const DType common = promote(function.rule == Rule::choice ? operands.subspan(1) : operands);
  switch (function.rule) {
    case Rule::logical: return DType::boolean;
    case Rule::floating: return floating_dtype(operands);
    case Rule::quotient: return is_inexact(common) ? common : DType::float64;
    case Rule::common:
      return common == DType::boolean && !function.takes(common) ? DType::int8 : common;
    default: return common;
  }
}

}  // namespace

DType promote(DType a, DType b) {
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  if (kind_of(a) == kind_of(b)) return item_bytes(a) > item_bytes(b) ? a : b;
  if (a == DType::boolean) return b;
  if (is_integer(b)) {
    return make_dtype(Kind::signed_integer, std::max(2 * item_bytes(a), item_bytes(b)))
        .value_or(DType::float64);
  }
  const auto part_bytes = std::max(item_bytes(smallest_float(a)), item_bytes(real_dtype(b)));
  return *make_dtype(kind_of(b), part_bytes * (is_complex(b) ? 2 : 1));
}

DType promote(std::span<const OperandType> operands) {
  DType strong = DType::boolean;
  DType weak = DType::boolean;
  for (const auto& operand : operands) {
    DType& side = operand.weak ? weak : strong;
    const bool whole = operand.weak && is_integer(operand.dtype) && operands.size() > 1;
    side = promote(side, whole ? DType::int64 : operand.dtype);
  }
  if (weak_kind(weak) <= weak_kind(strong)) return strong;
  return kind_of(strong) == Kind::floating ? promote(strong, DType::complex64) : weak;
}

DType computation_dtype(const Function& function, std::span<const OperandType> operands) {
  const DType dtype = dtype_by_rule(function, operands);
  if (function.takes(dtype) || (function.rule == Rule::rounding && !is_inexact(dtype)))
    return dtype;
  std::string names;
  for (const auto& operand : operands) {
    names += fmt::format("{}{}", names.empty() ? "" : " and ", to_string(operand.dtype));
  }
  fail<ProgramError>("{} is not defined for {}{}", function.name, names,
                     dtype == DType::boolean ? "; use ^ or ~, or cast with int8(x)" : "");
}

}  // namespace headrace::ops
