#pragma once

#include <mutex>

#include "io/formats/hdf5/write/sinks.hpp"

namespace headrace::io::hdf5 {

/// What one of several processes writes of a dataset, in a file that only another has open with
/// libhdf5. Chunks wait in a scratch file until that one has found them all a place. It throws
/// ResourceError.
class Share {
 public:
  /// The dataset outlasts it.
  Share(const std::filesystem::path& file, const OutputDataset& dataset);

  /// `offset` is that of a contiguous dataset.
  std::unique_ptr<Sink> sink(std::int64_t offset);

  /// For each that the sink has taken, the number of its first element, and its size.
  const Shape& chunks() const { return chunks_; }
  void write_chunks(const Shape& offsets) const;

  void finish(bool synced);

 private:
  const OutputDataset& dataset_;
  File file_;
  std::optional<File> waiting_;
  std::mutex mutex_;
  Shape chunks_;
  std::int64_t waiting_bytes_ = 0;
};

}  // namespace headrace::io::hdf5
