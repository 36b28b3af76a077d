// Arrays that lie in a file as they would in memory: contiguous datasets, unfiltered chunks,
// scratch.
#pragma once

#include <functional>

#include "core/geometry/region.hpp"

namespace headrace::io {

/// Enough spare bytes for `read_flat` to gather scattered elements at full speed.
constexpr std::int64_t gather_bytes = 128 * KiB;

/// Reading this much costs about as much as another system call.
constexpr std::int64_t gap_bytes = 4 * KiB;

/// Where an array's elements lie among bytes. They need not be aligned, as in a packed record.
struct Placement {
  std::int64_t offset = 0;
  Shape pitches;  ///< In bytes.
  std::int64_t item_bytes = 0;

  /// In C order, with nothing between the elements.
  static Placement dense(const Shape& shape, std::int64_t item_bytes, std::int64_t offset = 0);
};

/// Fills a buffer with the bytes from an offset on.
using ReadBytes = std::function<void(std::int64_t, std::span<std::byte>)>;

/// Returns the bytes read, which include short gaps that were cheaper to read than to skip.
std::int64_t read_flat(const ReadBytes& read, const Placement& placement,
                       std::span<const Part> parts, std::byte* to, std::span<std::byte> spare);

/// Visits the offset and the size of stretches that hold all that `read_flat` would read.
void for_each_stretch(const Placement& placement, std::span<const Part> parts,
                      const std::function<void(std::int64_t, std::int64_t)>& visit);

using WriteBytes = std::function<void(std::int64_t, std::span<const std::byte>)>;

std::int64_t write_flat(const WriteBytes& write, const Placement& dense, const Box& box,
                        const std::byte* from);

/// Copies parts of an array in memory to their places in `to`.
void gather(const std::byte* array, const Placement& placement, std::span<const Part> parts,
            std::byte* to);

/// Where in `to` an array of so many bytes can be made instead, if the parts want all of it in one
/// stretch. Otherwise it is empty.
std::span<std::byte> direct_target(const Placement& placement, std::int64_t bytes,
                                   std::span<const Part> parts, std::byte* to);

}  // namespace headrace::io
