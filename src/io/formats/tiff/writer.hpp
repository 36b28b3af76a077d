#pragma once

#include "io/formats/results/flat_file.hpp"

namespace headrace::io::tiff {

/// A page for each image, with all the values in one stretch, as ImageJ has them. libtiff would
/// write those on one thread.
FlatFile lay_out(const FlatRequest& request);

}  // namespace headrace::io::tiff
