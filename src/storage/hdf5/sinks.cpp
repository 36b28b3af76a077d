#include "storage/hdf5/sinks.hpp"

#include <algorithm>

#include "core/grid.hpp"
#include "storage/flat.hpp"

namespace headrace::storage::hdf5 {
namespace {

/// Writes around libhdf5, to the space that it set aside.
class ContiguousSink final : public Sink {
 public:
  ContiguousSink(const File& file, std::int64_t offset, const OutputDataset& dataset)
      : file_(file), offset_(offset), item_bytes_(width(dataset.dtype)) {
    const auto end = offset + dataset.bytes();
    file.reserve(end);
    if (dataset.mapped) mapping_ = Mapping::create(file, end, round_up(offset, huge_page_bytes));
  }

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> /*scratch*/) override {
    return write_flat(file_, mapping_.get(), Placement::dense(space, item_bytes_, offset_), box,
                      from);
  }

 private:
  const File& file_;
  std::int64_t offset_;
  std::int64_t item_bytes_;
  std::unique_ptr<Mapping> mapping_;
};

/// Encodes in the calling thread, and hands libhdf5 finished chunks.
class ChunkSink final : public Sink {
 public:
  ChunkSink(hid_t id, OutputDataset dataset, std::string label)
      : id_(id), dataset_(std::move(dataset)), label_(std::move(label)) {}

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> scratch) override {
    const auto chunk_bytes = element_count(dataset_.chunks) * width(dataset_.dtype);
    scratch = scratch.first(2 * Pipeline::room_bytes(chunk_bytes));
    std::int64_t stored = 0;
    for (const auto& cell : Grid::regular(space, dataset_.chunks).cells_in(box)) {
      const Bytes chunk(packed(box, from, cell, scratch.first(chunk_bytes)), chunk_bytes);
      const auto encoded = dataset_.pipeline.encode(chunk, scratch);
      const auto origin = to_sizes(cell.start);
      const Lock lock;
      check<ResourceError>(
          H5Dwrite_chunk(id_, H5P_DEFAULT, 0, origin.data(), encoded.size(), encoded.data()),
          label_);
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
    if (!whole) std::ranges::fill(room, std::byte{});
    copy_strided(from, room.data(), loops, item);
    return room.data();
  }

  hid_t id_;
  OutputDataset dataset_;
  std::string label_;
};

}  // namespace

std::unique_ptr<Sink> make_sink(const File& file, hid_t id, const OutputDataset& dataset,
                                const std::string& label) {
  if (!dataset.chunks.empty()) return std::make_unique<ChunkSink>(id, dataset, label);
  const auto offset =
      dataset.bytes() == 0
          ? 0
          : check<ResourceError>(static_cast<std::int64_t>(H5Dget_offset(id)), label);
  return std::make_unique<ContiguousSink>(file, offset, dataset);
}

}  // namespace headrace::storage::hdf5
