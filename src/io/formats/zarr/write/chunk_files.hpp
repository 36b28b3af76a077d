#pragma once

#include <mutex>

#include "io/chunked/sinks.hpp"
#include "io/formats/zarr/metadata.hpp"
#include "io/formats/zarr/write/bucket.hpp"

namespace headrace::io::zarr {

/// Writes an array's chunks into its folder, from any number of threads and in any order. It keeps
/// no file open, and throws ResourceError.
class ChunkFiles {
 public:
  /// Where ranks share the array, a shard that is not all one rank's is left in parts. With a
  /// `bucket`, files go there, and the folder has only shards that are not yet whole.
  ChunkFiles(const std::filesystem::path& folder, Chunking chunking, std::string label,
             std::optional<ChunkUploads> bucket, std::optional<std::size_t> rank = {});

  void store(const Shape& origin, Bytes chunk);
  /// A rank's last step.
  void leave_parts();
  /// The first rank's, after all have taken that.
  void join_parts();

 private:
  /// One that still lacks chunks.
  struct OpenShard {
    std::vector<std::uint64_t> index;
    std::int64_t lacking = 0;
    std::int64_t end = 0;
  };

  void write(const std::string& key, std::int64_t offset, Bytes bytes) const;
  void write_index(const std::string& key, const OpenShard& shard) const;
  /// Under which a shard is written. `origin` is its own.
  std::string working_key(const Shape& origin) const;

  std::string folder_;
  Chunking chunking_;
  std::string label_;
  std::optional<ChunkUploads> bucket_;
  std::optional<std::size_t> rank_;
  std::mutex mutex_;
  std::map<Shape, OpenShard> open_;
};

/// For any array, also a single value or none.
std::unique_ptr<Sink> array_sink(const OutputArray& array, StoreChunk store);

}  // namespace headrace::io::zarr
