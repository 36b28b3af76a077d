// Many files as one array.
#pragma once

#include "core/types/stored.hpp"

namespace headrace::io {

enum class Joining : std::uint8_t { concatenate, stack };

/// Joins arrays along their first axis, or along a new one. Throws InputError, which names the
/// first that disagrees with the first of all.
Stored join(const std::vector<Stored>& parts, Joining joining);

}  // namespace headrace::io
