#include "storage/hdf5/sinks.hpp"

#include <algorithm>

#include "core/grid.hpp"
#include "storage/flat.hpp"
#include "storage/hdf5/driver.hpp"
#include "storage/mapping.hpp"

namespace headrace::storage::hdf5 {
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
      const auto offset =
          check<ResourceError>(static_cast<std::int64_t>(H5Dget_offset(target.id)), label);
      const auto bytes = element_count(target.box.extent) * item_bytes_;
      if (target.kept != nullptr) target.kept->note({target.number, 0, offset, bytes});
      file->reserve(offset + bytes);
      extents_.push_back({file, offset - covered, covered + bytes});
      covered += bytes;
      if (dataset.mapped) {
        extents_.back().mapping =
            Mapping::create(*file, offset + bytes, round_up(offset, huge_page_bytes));
      }
    }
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
    std::unique_ptr<Mapping> mapping{};
  };

  void write_bytes(std::int64_t at, Bytes bytes) const {
    for (auto extent = std::ranges::upper_bound(extents_, at, {}, &Extent::end); !bytes.empty();
         ++extent) {
      const auto run = bytes.first(std::min(std::ssize(bytes), extent->end - at));
      extent->mapping ? extent->mapping->write(at + extent->shift, run)
                      : extent->file->write(at + extent->shift, run);
      at += std::ssize(run);
      bytes = bytes.subspan(run.size());
    }
  }

  std::int64_t item_bytes_;
  std::vector<Extent> extents_;
};

/// Encodes and writes in the calling thread. libhdf5 only finds each chunk a place.
class ChunkSink final : public Sink {
 public:
  ChunkSink(std::vector<Target> targets, OutputDataset dataset, std::string label)
      : targets_(std::move(targets)), dataset_(std::move(dataset)), label_(std::move(label)) {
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
      store(cell.start, encoded);
      stored += std::ssize(encoded);
    }
    return stored;
  }

 private:
  void store(Shape origin, Bytes encoded) const {
    const auto start_of = [](const Target& each) -> const Shape& { return each.box.start; };
    const auto& target = *std::prev(std::ranges::upper_bound(targets_, origin, {}, start_of));
    std::ranges::transform(origin, target.box.start, origin.begin(), std::minus<>());
    target.values().write(target.place(origin, std::ssize(encoded), label_), encoded);
  }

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

  std::vector<Target> targets_;
  OutputDataset dataset_;
  std::string label_;
  FillValue padding_{};
};

}  // namespace

std::int64_t Target::place(const Shape& origin, std::int64_t bytes, std::string_view label) const {
  const Lock lock;
  const auto offset = place_chunk(id, origin, bytes, label);
  if (kept != nullptr) kept->note({number, dot(origin, pitches(box.extent)), offset, bytes});
  return offset;
}

void place_again(const std::vector<Target>& targets, std::string_view label) {
  if (targets[0].kept == nullptr) return;
  while (const auto* place = targets[0].kept->awaited()) {
    const auto& target = targets.at(place->dataset);
    target.place(unravel(place->first, target.box.extent), place->bytes, label);
  }
}

std::unique_ptr<Sink> make_sink(const std::vector<Target>& targets, const OutputDataset& dataset,
                                const std::string& label) {
  if (dataset.chunks.empty()) return std::make_unique<ContiguousSink>(targets, dataset, label);
  return std::make_unique<ChunkSink>(targets, dataset, label);
}

}  // namespace headrace::storage::hdf5
