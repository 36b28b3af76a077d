#pragma once

#include <mutex>

#include "io/chunked/sinks.hpp"

namespace headrace::io {

/// What one of several processes writes of a array, in a file that only another has made.
/// Chunks wait in a scratch file until that one has found them all a place. It throws
/// ResourceError.
class Share {
 public:
  /// The array outlasts it.
  Share(const std::filesystem::path& file, const OutputArray& array);

  /// `offset` is that of a contiguous array.
  std::unique_ptr<Sink> sink(std::int64_t offset);

  /// For each that the sink has taken, the number of its first element, and its size.
  const Shape& chunks() const { return chunks_; }
  void write_chunks(const Shape& offsets) const;

  void finish(bool synced);

 private:
  const OutputArray& array_;
  File file_;
  std::optional<File> waiting_;
  std::mutex mutex_;
  Shape chunks_;
  std::int64_t waiting_bytes_ = 0;
};

}  // namespace headrace::io
