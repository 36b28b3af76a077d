// The text for an OpenCL 1.2 compiler. Its language is C, so the dialect makes the instances of
// templates, and spells out what C lacks. It relies on two extensions of Clang, which every
// vendor's compiler is built on: `overloadable` and `__auto_type`.
//
// Besides C's statements and expressions, a source may have:
//   - aliases, constants, namespaces, and structs with fields, static members and a base of those;
//   - templates of these and of functions. What a call leaves to be deduced must be an element type
//     other than f16. If only some will do, the body starts with a `static_assert` of which;
//   - overloads, the operators of Complex, and references as parameters;
//   - `if constexpr`, whose condition may have `!`, `&&`, `||`, `==`, `!=`, `sizeof` and `same`;
//   - `auto`, `T(x)`, `T{x, y}`, `return {x, y}`, `static_cast` and `reinterpret_cast`.
// It does no arithmetic on pointers, other than `&p[i]`. What it has beyond this is refused, either
// here or by the compiler. So are a user's structs, and any name of OpenCL's own in a user's text.
#pragma once

#include "codegen/opencl/tokens.hpp"
#include "codegen/source.hpp"

namespace headrace::codegen {

struct OpenclTarget {
  bool has_doubles = true;
  std::size_t parameter_bytes = 1024;  ///< The most that a kernel's parameters may take.
};

/// If so, a kernel's first parameter is a buffer that holds the `Arguments`, and else they are that
/// parameter. Then come the shared memory, and a buffer for each address, which is an offset in it.
bool has_argument_buffer(const Source& source, const OpenclTarget& target);

/// Throws Untranslatable.
std::string opencl_text(const Source& source, const OpenclTarget& target);

}  // namespace headrace::codegen
