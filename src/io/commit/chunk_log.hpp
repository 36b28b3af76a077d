#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <stop_token>

#include "core/geometry/shape.hpp"
#include "io/commit/resumable_file.hpp"

namespace headrace::io {

/// Keeps chunks one after another in one file, until they can go where they belong. If that is a
/// file of the checkpoints, a later run adds to it. Each chunk has the number of its array, and
/// that of its first element.
class ChunkLog {
 public:
  using Bytes = std::span<const std::byte>;

  explicit ChunkLog(ResumableFile& file);

  /// Any number of threads may add at once. What is kept is the header and then the chunk.
  void add(std::int64_t array, std::int64_t first, Bytes chunk, Bytes header = {});
  /// In the order in which they came.
  const std::vector<ResumableFile::Place>& places() const { return file_.places; }
  const File& file() const { return *file_.file; }
  /// Calls `take` with each chunk of an array, and its origin in that shape. Throws Cancelled.
  void replay(std::int64_t array, const Shape& shape,
              const std::function<void(const Shape&, Bytes)>& take,
              const std::stop_token& stop = {}) const;

 private:
  ResumableFile& file_;
  std::mutex mutex_;
};

}  // namespace headrace::io
