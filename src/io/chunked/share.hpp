#pragma once

#include "io/chunked/sinks.hpp"
#include "io/commit/chunk_log.hpp"

namespace headrace::io {

/// What one of several processes writes of an array, in a file that only another has made. It
/// throws ResourceError.
class Share {
 public:
  explicit Share(const std::filesystem::path& file);

  /// For a contiguous array, which outlasts it.
  std::unique_ptr<Sink> sink(const OutputArray& array, std::int64_t offset) const {
    return contiguous_sink(file_, offset, array);
  }
  /// Chunks wait in a log until that other process has found them all a place.
  void write_chunks(const ChunkLog& log, const Shape& offsets) const;

  void finish(bool synced);

 private:
  File file_;
};

}  // namespace headrace::io
