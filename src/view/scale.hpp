// From values to heights and colours.
#pragma once

#include <array>

#include "view/overview.hpp"

namespace headrace::plotting {

using Colour = std::array<std::uint8_t, 3>;

const std::vector<std::string>& colour_map_names();
Colour line_colour(std::size_t number);

class Scale : public Ruler {
 public:
  /// By default a line shows all its values, and an image all but the outer hundredths, unless its
  /// pixels were picked for being extreme. If those lie well on both sides of zero, that is its
  /// middle, and is white.
  Scale(const Overview& overview, const ViewOptions& options);

  /// NaN is grey.
  Colour colour_at(double share) const;

 private:
  std::span<const std::uint32_t> stops_;
};

}  // namespace headrace::plotting
