#pragma once

#include <vector>

#include "core/shape.hpp"

namespace headrace::exec {

/// Where a kernel finds one operand: the element at `index` of the tile is number
/// `first + dot(index, strides)` from `data`. For an index operand that number is the value.
struct Argument {
  std::byte* data = nullptr;
  std::int64_t first = 0;
  Shape strides;
  std::int64_t fresh_states = 0;  ///< How many states, from `data`, to initialise beforehand.
};

/// One call of a kernel on one tile, whose buffers are in the device's memory.
struct Launch {
  Shape extent;
  std::vector<Argument> arguments;  ///< One for each operand of the pass.
  std::byte* workspace = nullptr;
};

/// The same call with as few axes as possible, but at least one.
Launch collapse(Launch launch);

}  // namespace headrace::exec
