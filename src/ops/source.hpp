// Source text for the compilers that run while a program does.
#pragma once

#include "ops/function.hpp"

namespace headrace::ops {

/// The element types and their functions. HR_INLINE and HR_UNROLLED must be defined before it.
std::string_view scalar_source();
/// As that text calls it.
std::string_view type_name(DType dtype);

/// What a user wrote, for one dtype.
struct UserSource {
  std::string name;
  std::vector<std::string> parameters;
  std::string body;
  std::string preamble;
  DType computed;
  DType result;

  /// Defines `call` in a namespace. Errors are in the files called `name` and `preamble_name`.
  std::string definition(std::string_view space) const;
  /// The same for a compiler, with its divisions made safe: see division.inc.
  std::string safe_definition(std::string_view space) const;
  std::string preamble_name() const { return name + ".preamble"; }
};

/// A compiler's message about a safe definition, with the user's lines as they were written.
std::string as_written(std::string message);

/// A row that lasts as long as the process, and is the same for equal sources. Throws ProgramError
/// if a name is no identifier.
const Function& user_function(const UserSource& source);

}  // namespace headrace::ops
