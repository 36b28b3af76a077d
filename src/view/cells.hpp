// Which elements along an axis share a cell, and where each cell lies. There are no more cells than
// pixels.
#pragma once

#include "view/overview.hpp"

namespace headrace::plotting {

std::vector<double> computed(const Array& array, const Reducer& reducer);

/// Where an axis's elements lie: at its coordinate if that rises or falls throughout, and else at
/// their indices.
struct Positions {
  Positions(const Array& array, std::size_t axis, bool is_logarithmic, const Reducer& reducer);

  Array values;                                 ///< As float64.
  bool is_even = true;                          ///< On its ruler.
  Ruler ruler{};                                ///< It just holds them, in their order.
  std::pair<std::string, std::string> units{};  ///< With the calendar.
};

class Cells {
 public:
  Cells(const Positions& positions, const Ruler& ruler, int pixels, const Reducer& reducer);

  /// For each pixel, the nearest that has elements. Each of those gets at least one.
  std::vector<std::size_t> of_pixels(int pixels) const;

  std::int64_t step = 1;          ///< How many neighbours share one, unless there are labels.
  std::optional<Array> labels{};  ///< Otherwise each element's, or -1 if it cannot be shown.
  std::vector<double> shares;     ///< Of the way along the ruler. NaN for one that is empty.
};

/// "mean", "max" or "min" of each cell, with `cells` for each axis. NaN is left out.
Array reduced(std::string_view how, const Array& x, const std::vector<const Cells*>& cells);

}  // namespace headrace::plotting
