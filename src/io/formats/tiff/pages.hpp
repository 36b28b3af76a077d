// The images of a TIFF file, as libtiff finds them.
#pragma once

#include "core/types/dtype.hpp"
#include "io/chunked/sources.hpp"

namespace headrace::io::tiff {

/// What the pages of a stack have in common.
struct PageFormat {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t chunk_width = 0;  ///< Of a strip or a tile.
  std::uint32_t chunk_height = 0;
  std::uint16_t samples = 1;
  std::uint16_t bits = 1;
  std::uint16_t sample_format = 1;
  std::uint16_t compression = 1;
  std::uint16_t predictor = 1;
  bool is_tiled = false;
  bool is_planar = false;  ///< Whether each of several samples has strips or tiles of its own.
  bool is_swapped = false;
  std::string obstacle{};  ///< Why the values cannot be read, if they cannot.

  auto operator<=>(const PageFormat&) const = default;

  std::optional<DType> dtype() const;
  /// As tifffile has it: samples are the first axis if they are planar, and otherwise the last.
  Shape shape() const { return with_samples(height, width, samples); }
  Shape chunks() const { return with_samples(chunk_height, chunk_width, is_planar ? 1 : samples); }
  FilterChain filters() const;
  /// Whether the values lie in the file as they would in memory.
  bool is_plain() const { return compression == 1 && bits > 1 && !is_tiled; }

 private:
  Shape with_samples(std::int64_t rows, std::int64_t columns, std::int64_t count) const;
};

struct Stretch {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

struct Page {
  PageFormat format;
  std::string description{};
  /// One for each strip or tile, within the file. Plain strips that follow each other are one.
  std::vector<Stretch> stretches{};
  std::array<float, 2> resolution{};  ///< Rows and columns in a unit of length, or 0.
  bool has_geotags = false;
};

bool recognises(std::string_view start);

/// Thumbnails, masks and the smaller levels of a pyramid are left out. Throws InputError with the
/// cause alone.
std::vector<Page> read_pages(const Blob& file);

}  // namespace headrace::io::tiff
