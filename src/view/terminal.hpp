// A plot as text. A letter shows two pixels of an image, or eight dots of a line.
#pragma once

#include "view/scale.hpp"

namespace headrace::plotting {

enum class Ink : std::uint8_t { colours, shades };

/// The pixels that a screen of that many letters leaves for the plot.
Extent room_in(Extent letters, bool is_image);

std::string text_of(const Overview& overview, const Scale& scale, Ink ink);

}  // namespace headrace::plotting
