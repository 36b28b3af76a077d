// Pictures, which a build may lack. These throw ResourceError if so.
#pragma once

#include "view/scale.hpp"

namespace headrace::plotting {

void require_png();

/// The file's bytes: the plot with its title, ticks and scale.
std::string png_of(const Overview& overview, const Scale& scale);

}  // namespace headrace::plotting
