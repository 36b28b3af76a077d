// An array that a run writes to a file, in any format.
#pragma once

#include <array>
#include <filesystem>

#include "core/types/source.hpp"
#include "io/codecs/chain.hpp"

namespace headrace::io {

/// The bytes of one element of any dtype.
using FillValue = std::array<std::byte, 16>;

/// A contiguous array of this size starts at a huge page, which any way of writing is faster for.
constexpr std::int64_t large_array_bytes = 32 * MiB;

struct OutputArray {
  std::string path;  ///< Within its file, if that can hold several.
  DType dtype = DType::float64;
  Shape shape;
  Shape chunks{};  ///< Empty for a contiguous one, which has no filters.
  FilterChain pipeline{};
  FillValue padding{};  ///< What a chunk holds beyond the array's end.
  bool mapped = false;  ///< Whether to try writing it through a Mapping. Each file must be large.
  std::vector<Box> shards{};  ///< If it lies in files of its own, the part in each.
  std::string shard_folder{};
  bool by_ranks = false;  ///< Whether each rank writes a part of it, or makes and writes a shard.
  /// If not 0, its sink works on the values too, with this much more room, and so takes no encoded
  /// chunks.
  std::int64_t working_bytes = 0;

  std::int64_t bytes() const { return byte_count(shape, dtype); }
  Layout layout(const std::filesystem::path& file) const;
};

}  // namespace headrace::io
