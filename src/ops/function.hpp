// The table of elementwise functions, as data. The rows are in functions.def.
#pragma once

#include <headrace/tile.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/dtype.hpp"

namespace headrace::ops {

/// How the operands' dtypes give the dtype T of the computation. The result is T unless stated.
enum class Rule : std::uint8_t {
  common,      ///< NumPy's promotion. Booleans become int8 if the body does not take them.
  not_bool,    ///< Promotion, but booleans alone are refused.
  floating,    ///< Each integer becomes the smallest float that holds it.
  quotient,    ///< Promotion, then float64 for integers.
  rounding,    ///< Integers and booleans pass through unchanged.
  part,        ///< The result is real.
  comparison,  ///< The result is bool. Integers compare exactly, whatever their dtypes.
  predicate,   ///< The result is bool.
  logical,     ///< Operands and result are bool.
  choice,      ///< The first operand is bool, and the rest are promoted.
};

constexpr bool yields_bool(Rule rule) {
  return rule == Rule::comparison || rule == Rule::predicate;
}

/// What the CPU needs for a function: a few vector instructions, a vector routine, or a call for
/// each element. `widened` is such a call too, but for float32 a few instructions on doubles.
enum class Effort : std::uint8_t { plain, routine, slow, widened };

struct UserSource;

struct Function {
  std::string_view name;
  std::size_t arity;
  Rule rule;
  std::string_view kinds;
  Effort effort;
  std::string_view body;  ///< As source text.
  bool is_primitive;      ///< Whether it is a row of primitives.def, which users cannot name.
  const UserSource* user = nullptr;         ///< Null for a row of the tables.
  const ElementKernel* compiled = nullptr;  ///< Likewise.
  std::string_view summary{};

  /// Whether the body is compiled for this kind of dtype.
  bool takes(DType dtype) const;
  DType result(DType computed) const;
};

/// In the order of the rows.
std::span<const Function> functions();
/// By name or alias, or null.
const Function* find_function(std::string_view name);
const Function& primitive(std::string_view name);
/// With the aliases.
std::vector<std::string> function_names();

}  // namespace headrace::ops
