// Takes the place of the folder png/ in a build without libpng or FreeType.
#include "png.hpp"

#include <headrace/error.hpp>

namespace headrace::command {

void check_png_path(const std::filesystem::path& /*file*/) {
  throw ResourceError(
      "this build has no --png; build with libpng, FreeType and the font DejaVu Sans, or leave it "
      "out to draw in the terminal");
}

void save_png(const Overview& /*overview*/, const Scale& /*scale*/,
              const std::filesystem::path& file) {
  check_png_path(file);
}

}  // namespace headrace::command
