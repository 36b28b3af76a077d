#pragma once

#include "core/geometry/shape.hpp"

namespace headrace {

/// How an array's chunks are compressed, in one of the ways that a device can undo. A chunk is cut
/// into blocks, each of which is decompressed by itself.
struct Coding {
  enum class Compression : std::uint8_t { lz4, deflate, zstd };
  /// Bytes are shuffled over the whole chunk. Bits are shuffled block by block, and up to seven
  /// last elements not at all.
  enum class Shuffle : std::uint8_t { none, bytes, bits };

  Compression compression = Compression::lz4;
  Shuffle shuffle = Shuffle::none;
  DType dtype = DType::uint8;
  bool swapped = false;
  std::int64_t chunk_bytes = 0;
  std::int64_t block_bytes = 0;  ///< Decoded, of each block but the last.

  /// How many of a chunk's first bytes are in blocks. The rest are stored as they are.
  std::int64_t blocked_bytes() const {
    return chunk_bytes - (shuffle == Shuffle::bits ? chunk_bytes % (8 * width(dtype)) : 0);
  }
  std::int64_t blocks() const { return ceil_div(blocked_bytes(), block_bytes); }
  /// What any encoder here may make of a chunk.
  std::int64_t most_stored_bytes() const { return chunk_bytes + chunk_bytes / 8 + KiB; }
  /// How far apart decoded chunks lie.
  std::int64_t chunk_pitch() const { return round_up(chunk_bytes, 16); }

  bool operator==(const Coding&) const = default;
};

}  // namespace headrace
