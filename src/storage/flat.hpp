// Arrays that lie in a file as they would in memory: contiguous datasets, unfiltered chunks,
// scratch.
#pragma once

#include "core/region.hpp"
#include "storage/mapping.hpp"

namespace headrace::storage {

/// Enough scratch for `FlatArray::read` to gather scattered elements at full speed.
constexpr std::int64_t gather_bytes = 128 * KiB;

struct FlatArray {
  const File& file;
  std::int64_t offset;
  const Shape& shape;
  std::int64_t item_bytes;
  const Mapping* mapping = nullptr;  ///< Of the file, if writes should go through one.

  /// Returns the bytes read, which include short gaps that were cheaper to read than to skip.
  std::int64_t read(std::span<const Part> parts, std::byte* to, std::span<std::byte> scratch) const;
  std::int64_t write(const Box& box, const std::byte* from) const;
};

/// Copies parts of an array in memory to their places in `to`.
void gather(const std::byte* array, const Shape& shape, std::int64_t item_bytes,
            std::span<const Part> parts, std::byte* to);

}  // namespace headrace::storage
