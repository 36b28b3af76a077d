#pragma once

#include <vector>

#include "core/geometry/shape.hpp"

namespace headrace::graph {

/// The address and the size of every buffer are multiples of this.
constexpr std::int64_t buffer_alignment = 256;

/// Where a kernel finds one operand: the element at `index` of the tile is number
/// `first + dot(index, strides)` from `data`. For an index operand that number is the value.
struct Argument {
  std::byte* data = nullptr;
  std::int64_t first = 0;
  Shape strides;
  std::int64_t fresh_states = 0;  ///< How many states, from `data`, to initialise beforehand.
  /// The step to the next plane of states, or element to gather or sum; or a searched length.
  std::int64_t across = 0;

  Shape pitches{};  ///< Of an input's window, if its footprint goes by its own indices.

  /// For such an input, the address of the element at an index of that whole input.
  const std::byte* element(const Shape& index, std::int64_t item_bytes) const {
    return data + (first + dot(index, pitches)) * item_bytes;
  }
  /// The address of the element at an index of the tile, or of one `further` on from there.
  std::byte* at(const Shape& index, std::int64_t item_bytes, std::int64_t further = 0) const {
    return data + (first + dot(index, strides) + further) * item_bytes;
  }
};

/// The stretch of a kernel's depth that a launch sums over.
struct Depth {
  std::int64_t start = 0;
  std::int64_t extent = 0;
};

/// One call of a kernel on one tile, whose buffers are in the device's memory.
struct Launch {
  Shape extent;
  std::vector<Argument> arguments;  ///< One for each operand of the pass.
  std::byte* workspace = nullptr;
  Shape start{};  ///< Of the tile in the domain, unless it is collapsed.
  Depth depth{};
};

/// Calls `visit` with each index of a tile of this extent that is 0 along the `whole` axes.
template <class Visit>
void for_each_index(const Shape& extent, AxisSet whole, Visit visit) {
  const auto outer = restrict_to(extent, ~whole);
  Shape index(extent.size());
  do {
    visit(index);
  } while (advance(index, outer, outer.size()));
}

/// The same call with as few axes as possible, but at least one.
Launch collapse(Launch launch);

}  // namespace headrace::graph
