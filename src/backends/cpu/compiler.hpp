// Compiles loops with the system's C++ compiler. Only a user's elementwise function needs one.
#pragma once

#include <filesystem>

#include "backends/cpu/target.hpp"
#include "ops/user_source.hpp"

namespace headrace::cpu {

/// Computes `count` adjacent elements from those of each argument.
using UserLoop = void (*)(void* out, const std::byte* const* arguments, std::int64_t count);

/// It stays loaded, and in the folder `cache`. Throws ProgramError with the compiler's words, or
/// ResourceError if there is none.
UserLoop compile(const ops::UserSource& source, const Target& target,
                 const std::filesystem::path& cache);

/// The same for text that defines the function `loop`, after the scalar functions. Null if that
/// fails in any way.
UserLoop try_to_compile(const std::string& text, const Target& target,
                        const std::filesystem::path& cache);

}  // namespace headrace::cpu
