// The source text that every compiler gets which runs while a program does.
#pragma once

#include "ops/user_source.hpp"

namespace headrace::codegen {

/// The element types and their functions. HR_INLINE and HR_UNROLLED must be defined before it.
std::string_view scalar_source();

/// A user's definition with its divisions made safe: see division.inc.
std::string safe_definition(const ops::UserSource& source, std::string_view space);
/// A compiler's message about that, with the user's lines as they were written.
std::string as_written(std::string message);

}  // namespace headrace::codegen
