// Sorting networks, whose steps do not depend on the values, so that vectors sort many lines at
// once.
#pragma once

#include <cstdint>
#include <vector>

namespace headrace::fn {

/// Exchanges two wires if they are out of order, and says which of the outcomes are used later.
struct Exchange {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  bool needs_low = true;
  bool needs_high = true;
};
/// Batcher's merge exchange, which sorts any number of wires.
std::vector<Exchange> sorting_network(std::uint32_t wires);

}  // namespace headrace::fn
