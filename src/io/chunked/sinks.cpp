#include "io/chunked/sinks.hpp"

#include <algorithm>

#include "core/geometry/copy.hpp"
#include "core/geometry/grid.hpp"
#include "io/chunked/flat.hpp"
#include "io/chunked/mapping.hpp"

namespace headrace::io {
namespace {

/// Writes to the room that a format has set aside.
class ContiguousSink final : public Sink {
 public:
  ContiguousSink(const std::vector<OutputExtent>& extents, const OutputArray& array)
      : item_bytes_(width(array.dtype)) {
    std::int64_t covered = 0;
    for (auto [target, offset, bytes] : extents) {
      const auto* file = &target.values();
      if (target.kept != nullptr) offset = target.kept->note({target.number, 0, offset, bytes});
      file->reserve(offset + bytes);
      extents_.push_back({file, offset - covered, covered + bytes, target.checksums()});
      covered += bytes;
      if (array.mapped) {
        extents_.back().mapping =
            Mapping::create(*file, offset + bytes, round_up(offset, huge_page_bytes));
      }
    }
  }

  ContiguousSink(const File& file, std::int64_t offset, const OutputArray& array)
      : item_bytes_(width(array.dtype)) {
    extents_.push_back({&file, offset, array.bytes()});
  }

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> /*spare*/) override {
    return write_flat([this](auto at, auto bytes) { write_bytes(at, bytes); },
                      Placement::dense(space, item_bytes_), box, from);
  }

 private:
  /// Some of the output's bytes, up to `end`, which lie in one file.
  struct Extent {
    const File* file;
    std::int64_t shift;  ///< From an offset in the output to one in the file.
    std::int64_t end;
    Checksums* checksums = nullptr;
    std::unique_ptr<Mapping> mapping{};
  };

  void write_bytes(std::int64_t at, Bytes bytes) const {
    for (auto extent = std::ranges::upper_bound(extents_, at, {}, &Extent::end); !bytes.empty();
         ++extent) {
      const auto run = bytes.first(std::min(std::ssize(bytes), extent->end - at));
      extent->mapping ? extent->mapping->write(at + extent->shift, run)
                      : extent->file->write(at + extent->shift, run);
      if (extent->checksums != nullptr) extent->checksums->add(at + extent->shift, run);
      at += std::ssize(run);
      bytes = bytes.subspan(run.size());
    }
  }

  std::int64_t item_bytes_;
  std::vector<Extent> extents_;
};

/// Encodes in the calling thread.
class ChunkSink final : public Sink {
 public:
  ChunkSink(OutputArray array, StoreChunk store)
      : array_(std::move(array)), store_(std::move(store)) {}

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override {
    const auto chunk_bytes = byte_count(array_.chunks, array_.dtype);
    spare = spare.first(2 * FilterChain::room_bytes(chunk_bytes));
    std::int64_t stored = 0;
    for (const auto& cell : Grid::regular(space, array_.chunks).cells_in(box)) {
      const Bytes chunk(packed(box, from, cell, spare.first(chunk_bytes)), chunk_bytes);
      const auto encoded = array_.pipeline.encode(chunk, spare);
      store_(cell.start, encoded);
      stored += std::ssize(encoded);
    }
    return stored;
  }

  void write_encoded(const Shape& origin, Bytes chunk) override { store_(origin, chunk); }

 private:
  /// One cell of the box as a whole chunk: in place if it lies so, else copied to `room`.
  const std::byte* packed(const Box& box, const std::byte* from, const Box& cell,
                          std::span<std::byte> room) const {
    const auto item = width(array_.dtype);
    const auto box_pitches = pitches(box.extent);
    const auto chunk_pitches = pitches(array_.chunks);
    from += (dot(cell.start, box_pitches) - dot(box.start, box_pitches)) * item;
    std::vector<Stride> loops;
    for (std::size_t axis = 0; axis < cell.extent.size(); ++axis) {
      loops.push_back({cell.extent[axis], box_pitches[axis], chunk_pitches[axis]});
    }
    loops = simplify(std::move(loops));
    const bool whole = cell.extent == array_.chunks;
    if (whole && loops[0].from == 1) return from;
    const Stride all{element_count(array_.chunks), 0, 1};
    if (!whole) copy_strided(array_.padding.data(), room.data(), {&all, 1}, item);
    copy_strided(from, room.data(), loops, item);
    return room.data();
  }

  OutputArray array_;
  StoreChunk store_;
};

}  // namespace

std::unique_ptr<Sink> contiguous_sink(const std::vector<OutputExtent>& extents,
                                      const OutputArray& array) {
  return std::make_unique<ContiguousSink>(extents, array);
}

std::unique_ptr<Sink> contiguous_sink(const File& file, std::int64_t offset,
                                      const OutputArray& array) {
  return std::make_unique<ContiguousSink>(file, offset, array);
}

std::unique_ptr<Sink> chunk_sink(const OutputArray& array, StoreChunk store) {
  return std::make_unique<ChunkSink>(array, std::move(store));
}

}  // namespace headrace::io
