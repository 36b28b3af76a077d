// What a namespace or a struct declares. Expressions and statements stay tokens.
#pragma once

#include <cstdint>

#include "codegen/opencl/tokens.hpp"

namespace headrace::codegen {

struct Declaration {
  enum class Kind : std::uint8_t { alias, constant, table, structure, function, field, assertion };

  Kind kind = Kind::field;
  std::string name{};                     ///< An operator's is `operator` and its sign.
  std::vector<std::string> parameters{};  ///< Of a template.
  /// The type of a constant or of a function's result, the base of a struct, or all of a field.
  Tokens head{};
  /// A function's parameters, a table's extents, or a struct's alignment.
  Tokens arguments{};
  Tokens body{};                       ///< The statements, the value, or the type that is named.
  std::vector<Declaration> members{};  ///< A namespace is a struct.
};

std::vector<Declaration> declarations_of(TokenSpan tokens);

}  // namespace headrace::codegen
