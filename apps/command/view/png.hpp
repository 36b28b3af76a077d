// Pictures, which a build may lack. These throw ResourceError if so.
#pragma once

#include <filesystem>

#include "scale.hpp"

namespace headrace::command {

/// Throws unless a picture can be written there, in the place of nothing but another.
void check_png_path(const std::filesystem::path& file);

/// The plot with its title, ticks and scale.
void save_png(const Overview& overview, const Scale& scale, const std::filesystem::path& file);

}  // namespace headrace::command
