#include "io/formats/hdf5/write/sinks.hpp"

#include <algorithm>

#include "core/geometry/grid.hpp"
#include "io/chunked/flat.hpp"
#include "io/chunked/mapping.hpp"
#include "io/formats/hdf5/driver.hpp"

namespace headrace::io::hdf5 {
namespace {

/// Writes around libhdf5, to the space that it set aside.
class ContiguousSink final : public Sink {
 public:
  ContiguousSink(const std::vector<Target>& targets, const OutputDataset& dataset,
                 std::string_view label)
      : item_bytes_(width(dataset.dtype)) {
    if (dataset.bytes() == 0) return;
    std::int64_t covered = 0;
    for (const auto& target : targets) {
      const auto* file = &target.values();
      auto offset = target.offset(label);
      const auto bytes = element_count(target.box.extent) * item_bytes_;
      if (target.kept != nullptr) offset = target.kept->note({target.number, 0, offset, bytes});
      file->reserve(offset + bytes);
      extents_.push_back({file, offset - covered, covered + bytes, target.checksums()});
      covered += bytes;
      if (dataset.mapped) {
        extents_.back().mapping =
            Mapping::create(*file, offset + bytes, round_up(offset, huge_page_bytes));
      }
    }
  }

  ContiguousSink(const File& file, std::int64_t offset, const OutputDataset& dataset)
      : item_bytes_(width(dataset.dtype)) {
    extents_.push_back({&file, offset, dataset.bytes()});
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
  ChunkSink(OutputDataset dataset, StoreChunk store)
      : dataset_(std::move(dataset)), store_(std::move(store)) {
    const Lock lock;
    // What a chunk holds beyond the dataset's end comes into sight if that is extended.
    if (dataset_.unlimited.any()) padding_ = dataset_.fill().value_or(FillValue());
  }

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override {
    const auto chunk_bytes = byte_count(dataset_.chunks, dataset_.dtype);
    spare = spare.first(2 * FilterChain::room_bytes(chunk_bytes));
    std::int64_t stored = 0;
    for (const auto& cell : Grid::regular(space, dataset_.chunks).cells_in(box)) {
      const Bytes chunk(packed(box, from, cell, spare.first(chunk_bytes)), chunk_bytes);
      const auto encoded = dataset_.pipeline.encode(chunk, spare);
      store_(cell.start, encoded);
      stored += std::ssize(encoded);
    }
    return stored;
  }

 private:
  /// One cell of the box as a whole chunk: in place if it lies so, else copied to `room`.
  const std::byte* packed(const Box& box, const std::byte* from, const Box& cell,
                          std::span<std::byte> room) const {
    const auto item = width(dataset_.dtype);
    const auto box_pitches = pitches(box.extent);
    const auto chunk_pitches = pitches(dataset_.chunks);
    from += (dot(cell.start, box_pitches) - dot(box.start, box_pitches)) * item;
    std::vector<Stride> loops;
    for (std::size_t axis = 0; axis < cell.extent.size(); ++axis) {
      loops.push_back({cell.extent[axis], box_pitches[axis], chunk_pitches[axis]});
    }
    loops = simplify(std::move(loops));
    const bool whole = cell.extent == dataset_.chunks;
    if (whole && loops[0].from == 1) return from;
    const Stride all{element_count(dataset_.chunks), 0, 1};
    if (!whole) copy_strided(padding_.data(), room.data(), {&all, 1}, item);
    copy_strided(from, room.data(), loops, item);
    return room.data();
  }

  OutputDataset dataset_;
  StoreChunk store_;
  FillValue padding_{};
};

}  // namespace

std::int64_t Target::offset(std::string_view label) const {
  return check<ResourceError>(static_cast<std::int64_t>(H5Dget_offset(id)), label);
}

std::int64_t Target::place(const Shape& origin, std::int64_t bytes, std::string_view label) const {
  const Lock lock;
  const auto offset = place_chunk(id, origin, bytes, label);
  return kept != nullptr ? kept->note({number, dot(origin, pitches(box.extent)), offset, bytes})
                         : offset;
}

void place_again(const std::vector<Target>& targets, std::string_view label) {
  if (targets[0].kept == nullptr) return;
  while (const auto* place = targets[0].kept->awaited()) {
    const auto& target = targets.at(place->dataset);
    target.place(unravel(place->first, target.box.extent), place->bytes, label);
  }
}

std::unique_ptr<Sink> contiguous_sink(const File& file, std::int64_t offset,
                                      const OutputDataset& dataset) {
  return std::make_unique<ContiguousSink>(file, offset, dataset);
}

std::unique_ptr<Sink> chunk_sink(const OutputDataset& dataset, StoreChunk store) {
  return std::make_unique<ChunkSink>(dataset, std::move(store));
}

std::unique_ptr<Sink> make_sink(const std::vector<Target>& targets, const OutputDataset& dataset,
                                const std::string& label) {
  if (dataset.chunks.empty()) return std::make_unique<ContiguousSink>(targets, dataset, label);
  // libhdf5 only finds each chunk a place.
  return chunk_sink(dataset, [targets, label](Shape origin, Bytes encoded) {
    const auto start_of = [](const Target& each) -> const Shape& { return each.box.start; };
    const auto& target = *std::prev(std::ranges::upper_bound(targets, origin, {}, start_of));
    std::ranges::transform(origin, target.box.start, origin.begin(), std::minus<>());
    const auto offset = target.place(origin, std::ssize(encoded), label);
    target.values().write(offset, encoded);
    if (target.checksums() != nullptr) target.checksums()->add(offset, encoded);
  });
}

}  // namespace headrace::io::hdf5
