// Which pages make one array, and of what shape. The first page's description may say, in the words
// of ImageJ, OME or tifffile.
#pragma once

#include <headrace/attribute.hpp>

#include "io/formats/tiff/pages.hpp"

namespace headrace::io::tiff {

struct Series {
  Shape shape;
  std::vector<Page> pages;  ///< Of one format, and with as many elements. One that is plain may
                            ///< have the bytes of those after it too.
  Attributes stamps{};
};

/// Throws InputError with the cause alone.
std::vector<Series> series_of(std::vector<Page> pages, std::int64_t file_bytes);

}  // namespace headrace::io::tiff
