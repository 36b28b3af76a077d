// The sinks that serve every format. A format says where the bytes go, and gets parallel encoding,
// mapped writes and checkpoints from these. They throw ResourceError.
#pragma once

#include <functional>

#include "io/chunked/output_array.hpp"
#include "io/commit/resumable_file.hpp"

namespace headrace::io {

/// A new file, as far as values are concerned.
struct OutputBytes {
  const File* file;
  /// If there is one, it takes the values, and `file` is its skeleton.
  ResumableFile* kept = nullptr;
  std::int64_t number = 0;  ///< Of the array, among that file's new ones.

  const File& values() const { return kept != nullptr ? *kept->file : *file; }
  Checksums* checksums() const { return kept != nullptr ? kept->checksums.get() : nullptr; }
};

/// Room in a new file for a stretch of a contiguous array.
struct OutputExtent {
  OutputBytes in;
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

/// The array's bytes go to these, one after another.
std::unique_ptr<Sink> contiguous_sink(const std::vector<OutputExtent>& extents,
                                      const OutputArray& array);
/// For a file in which another process has reserved the room.
std::unique_ptr<Sink> contiguous_sink(const File& file, std::int64_t offset,
                                      const OutputArray& array);

/// It encodes each chunk, and calls `store` with that and its origin. Several threads may at once.
using StoreChunk = std::function<void(const Shape&, Bytes)>;
std::unique_ptr<Sink> chunk_sink(const OutputArray& array, StoreChunk store);

}  // namespace headrace::io
