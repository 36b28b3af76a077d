// A function that a user gives as source text.
#pragma once

#include "ops/function.hpp"

namespace headrace::ops {

/// As the scalar bodies call it.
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
  std::string preamble_name() const { return name + ".preamble"; }
};

/// A row that lasts as long as the process, and is the same for equal sources. Throws ProgramError
/// if a name is no identifier.
const Function& user_function(const UserSource& source);

}  // namespace headrace::ops
