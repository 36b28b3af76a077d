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
  /// The step to the next plane of states or the next element to gather, or a searched length.
  std::int64_t across = 0;
};

/// One call of a kernel on one tile, whose buffers are in the device's memory.
struct Launch {
  Shape extent;
  std::vector<Argument> arguments;  ///< One for each operand of the pass.
  std::byte* workspace = nullptr;
  Shape start{};  ///< Of the tile in the domain, unless it is collapsed.
};

/// The same call with as few axes as possible, but at least one.
Launch collapse(Launch launch);

}  // namespace headrace::exec
