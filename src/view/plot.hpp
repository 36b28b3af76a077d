// An overview as pixels, without the frame around them.
#pragma once

#include "view/scale.hpp"

namespace headrace::plotting {

/// Where a pixel of an image lies on the scale.
double share_at(const Overview& overview, const Scale& scale, int x, int y);

/// From the top down: an image's rows, or a line's values.
std::vector<Tick> side_ticks(const Overview& overview, const Scale& scale, int count);
/// In letters.
int longest_of(const std::vector<Tick>& ticks);

/// The rows that a line covers in one column of pixels. There are none if `top` is the greater.
struct Stroke {
  int top = 0;
  int bottom = -1;
};
/// For each column. They join up, except across missing values.
std::vector<Stroke> strokes_of(const Line& line, Extent extent, const Scale& scale);

}  // namespace headrace::plotting
