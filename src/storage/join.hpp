// Many files as one array.
#pragma once

#include "core/stored.hpp"

namespace headrace::storage {

enum class Joining : std::uint8_t { concatenate, stack };

/// Joins `count` arrays along their first axis, or along a new one. `open` is called for each in
/// turn. Throws InputError, which names the first that disagrees with the first of all.
Stored join(std::size_t count, const std::function<Stored(std::size_t)>& open, Joining joining);

}  // namespace headrace::storage
