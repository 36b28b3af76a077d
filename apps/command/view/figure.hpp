// A plot with its title, ticks and scale.
#pragma once

#include "canvas.hpp"

namespace headrace::command {

Canvas figure_of(const Overview& overview, const Scale& scale);

}  // namespace headrace::command
