#include "functions/selection/network.hpp"

namespace headrace::fn {

std::vector<Exchange> sorting_network(std::uint32_t wires) {
  std::vector<Exchange> network;
  for (std::uint32_t half = 1; half < wires; half *= 2) {
    for (auto gap = half; gap > 0; gap /= 2) {
      for (auto first = gap % half; first + gap < wires; first += 2 * gap) {
        for (auto low = first; low < first + gap && low + gap < wires; ++low) {
          if (low / (2 * half) == (low + gap) / (2 * half)) network.push_back({low, low + gap});
        }
      }
    }
  }
  return network;
}

}  // namespace headrace::fn
