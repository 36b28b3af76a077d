#pragma once

#include "io/commit/resumable_file.hpp"
#include "io/formats/hdf5/library.hpp"
#include "io/formats/hdf5/write/output_dataset.hpp"
#include "io/store/file.hpp"

namespace headrace::io::hdf5 {

/// A dataset that was just created in `file`, to hold this box of an output.
struct Target {
  const File* file;
  hid_t id;
  Box box;
  ResumableFile* kept =
      nullptr;              ///< If there is one, it takes the values, and `file` is its skeleton.
  std::int64_t number = 0;  ///< Among that file's new datasets.

  const File& values() const { return kept != nullptr ? *kept->file : *file; }
  Checksums* checksums() const { return kept != nullptr ? kept->checksums.get() : nullptr; }
  /// Of a contiguous dataset.
  std::int64_t offset(std::string_view label) const;
  /// Where a chunk is to be written.
  std::int64_t place(const Shape& origin, std::int64_t bytes, std::string_view label) const;
};

/// Gives the chunks that an earlier run wrote their places again, once the sinks are made. The
/// targets are those of one file, by their numbers.
void place_again(const std::vector<Target>& targets, std::string_view label);

std::unique_ptr<Sink> contiguous_sink(const File& file, std::int64_t offset,
                                      const OutputDataset& dataset);
/// It encodes each chunk, and calls `store` with that and its origin. Several threads may at once.
using StoreChunk = std::function<void(const Shape&, Bytes)>;
std::unique_ptr<Sink> chunk_sink(const OutputDataset& dataset, StoreChunk store);

/// The targets are the whole output, or its shards. The lock must be held. Throws ResourceError.
std::unique_ptr<Sink> make_sink(const std::vector<Target>& targets, const OutputDataset& dataset,
                                const std::string& label);

}  // namespace headrace::io::hdf5
