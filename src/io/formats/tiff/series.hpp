// Which pages make one array, and of what shape. The first page's description may say, in the words
// of ImageJ, OME or tifffile.
#pragma once

#include <headrace/attribute.hpp>

#include "io/formats/tiff/pages.hpp"

namespace headrace::io::tiff {

struct SeriesAxis {
  char name = 0;    ///< One of "tczyx".
  double step = 0;  ///< 0 if it is not known.
  std::string unit{};
};

struct Series {
  Shape shape;
  std::vector<Page> pages;  ///< Of one format, and with as many elements. One that is plain may
                            ///< have the bytes of those after it too.
  Attributes attributes{};  ///< The stamps of a job, and a description that `says_more`.
  std::vector<SeriesAxis> axes{};  ///< Those that are described, from the first.
  bool says_more = false;          ///< Whether its description has anything but the shape.
};

/// Throws InputError with the cause alone.
std::vector<Series> series_of(std::vector<Page> pages, std::int64_t file_bytes);

}  // namespace headrace::io::tiff
