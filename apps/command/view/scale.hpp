// From values to heights, colours and ticks.
#pragma once

#include <array>

#include "overview.hpp"

namespace headrace::command {

using Colour = std::array<std::uint8_t, 3>;

const std::vector<std::string>& colour_map_names();

struct Tick {
  double share = 0;  ///< How far along.
  std::string text;
};
/// About that many, at round numbers.
std::vector<Tick> ticks_of(const Ruler& ruler, int count);

struct ScaleOptions {
  std::vector<double> range;  ///< Empty, or the least and the greatest.
  std::string colours;
  bool logarithmic = false;
};

class Scale {
 public:
  /// By default a line shows all its values, and an image all but the outer hundredths. If those
  /// lie well on both sides of zero, that is its middle, and is white.
  Scale(const Overview& overview, const ScaleOptions& options);

  /// From 0 to 1, or NaN if it cannot be shown.
  double share_of(double value) const;
  /// NaN is grey.
  Colour colour_at(double share) const;
  std::vector<Tick> ticks(int count) const;

 private:
  double placed(double value) const;

  bool logarithmic_;
  double low_ = 0;
  double high_ = 0;
  std::span<const std::uint32_t> stops_;
};

}  // namespace headrace::command
