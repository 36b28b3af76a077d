// Takes the place of the folder png/ in a build without libpng or FreeType.
#include "view/png.hpp"

#include <headrace/error.hpp>

namespace headrace::plotting {

void require_png() {
  throw ResourceError(
      "this build draws only in the terminal; for PNG, build with libpng, FreeType and the font "
      "DejaVu Sans");
}

std::string png_of(const Overview& /*overview*/, const Scale& /*scale*/) {
  require_png();
  return {};
}

}  // namespace headrace::plotting
