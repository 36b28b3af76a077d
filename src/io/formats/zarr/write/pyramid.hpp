// An OME-Zarr image. Its smaller levels are made from the chunks of the first as those are written,
// so they take no pass of their own.
#pragma once

#include "io/chunked/sinks.hpp"
#include "io/formats/zarr/write/new_array.hpp"

namespace headrace::io::zarr {

struct Image {
  std::string path;              ///< Of its group.
  std::vector<NewArray> levels;  ///< Only the first is computed.
  Json multiscale;

  Json attributes(int version) const;
};

/// Throws ProgramError.
Image plan_image(const graph::NodePtr& node, std::string_view name, StorageOptions options,
                 graph::Compute compute);

class PyramidSink final : public Sink {
 public:
  /// There is a sink for each level. The parts of unfinished chunks wait in a scratch file in the
  /// folder.
  PyramidSink(const Image& image, std::vector<std::unique_ptr<Sink>> sinks,
              const std::filesystem::path& folder);

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override;
  /// For a chunk of the first level that has been stored in another way.
  void add_encoded(const Shape& origin, Bytes chunk);

 private:
  struct Waiting {
    std::int64_t offset = 0;  ///< In the file.
    std::vector<Box> parts{};
    std::int64_t taken_bytes = 0;
    std::int64_t written_bytes = 0;
  };

  /// Hands one chunk's cell, which lies in a box at `from`, on to the next level. Returns how many
  /// bytes that stored.
  std::int64_t pass_on(std::size_t level, const Box& box, const std::byte* from, const Box& cell,
                       std::span<std::byte> spare);

  const Image& image_;
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::int64_t chunk_bytes_;
  File file_;
  std::mutex mutex_;
  std::map<std::pair<std::size_t, Shape>, Waiting> waiting_;
  Shape free_offsets_;
  std::int64_t end_ = 0;
};

}  // namespace headrace::io::zarr
