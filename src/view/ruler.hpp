// The axes of a picture.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/cf/time_scale.hpp"

namespace headrace::plotting {

struct Tick {
  double share = 0;  ///< How far along.
  std::string text;
};

/// Maps numbers to shares of a picture's side.
struct Ruler {
  /// NaN for what a logarithmic one cannot show.
  double placed(double value) const;
  double share_of(double value) const;
  /// About that many, at round numbers or dates.
  std::vector<Tick> ticks(int count) const;

  double start = 0;  ///< These two are placed.
  double end = 1;
  bool is_logarithmic = false;
  bool counts_indices = false;
  std::optional<TimeScale> dates{};
  std::string label{};
};

}  // namespace headrace::plotting
