#include "core/geometry/grid.hpp"
#include "io/formats/hdf5/driver.hpp"
#include "io/formats/hdf5/read/readers.hpp"
#include "io/formats/hdf5/remote_driver.hpp"

namespace headrace::io::hdf5 {
namespace {

/// A dataset of this few chunks that may be closed notes where they all are, and so never needs
/// libhdf5 again.
constexpr std::int64_t most_noted_chunks = 32;
/// One that is closed again and again notes this many each time, which takes as long as to open it.
constexpr std::int64_t chunks_noted_ahead = 128;

class ChunkIndex {
 public:
  ChunkIndex(const Request& request, const ArrayFormat& array)
      : chunks_(array.layout.chunks),
        cells_(Grid::regular(array.layout.shape, chunks_).cells()),
        dataset_(reopenable(request, array)) {
    if (dataset_.pinned() == nullptr && element_count(array.layout.shape) > 0 &&
        element_count(cells_) <= most_noted_chunks) {
      note_from(0, *request.dataset);
      is_all_noted_ = std::ssize(noted_) == element_count(cells_);
    }
  }

  void locate(std::span<WantedChunk> batch) const {
    std::optional<Lock> lock;
    if (!is_all_noted_) lock.emplace();
    DatasetPtr dataset;
    for (auto& each : batch) {
      const auto& origin = each.chunk.origin;
      const auto number = number_of(origin);
      if (number >= first_noted_ && number < first_noted_ + std::ssize(noted_)) {
        const auto& [offset, bytes, skipped, is_written] = noted_[number - first_noted_];
        each.stored =
            is_written ? std::optional(StoredChunk{offset, bytes, skipped}) : std::nullopt;
        continue;
      }
      if (!dataset) {
        const auto before = dataset_.reopenings();
        dataset = dataset_.get();
        if (before > 0 && dataset_.reopenings() > before) note_from(number, *dataset);
      }
      each.stored = at_chunk(origin, [&] { return locate_chunk(dataset->id, origin); });
    }
  }

 private:
  /// Less than half of a StoredChunk, since thousands of files may each have many.
  struct Note {
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    std::uint32_t skipped_filters = 0;
    bool is_written = false;
  };

  std::int64_t number_of(const Shape& origin) const {
    std::int64_t number = 0;
    for (std::size_t axis = 0; axis < chunks_.size(); ++axis)
      number = number * cells_[axis] + origin[axis] / chunks_[axis];
    return number;
  }

  void note_from(std::int64_t first, const Dataset& dataset) const {
    first_noted_ = first;
    noted_.clear();
    const auto end = std::min(first + chunks_noted_ahead, element_count(cells_));
    try {
      for (auto number = first; number < end; ++number) {
        auto origin = unravel(number, cells_);
        std::ranges::transform(origin, chunks_, origin.begin(), std::multiplies());
        const auto stored = locate_chunk(dataset.id, origin);
        noted_.push_back(stored ? Note{stored->offset, stored->bytes, stored->skipped_filters, true}
                                : Note{});
      }
    } catch (const InputError&) {
      return;  // It is reported if that chunk is read.
    }
  }

  Shape chunks_;
  Shape cells_;
  Reopenable<Dataset> dataset_;
  bool is_all_noted_ = false;  ///< If not, the library's lock guards the members below.
  mutable std::int64_t first_noted_ = 0;
  mutable std::vector<Note> noted_;
};

}  // namespace

std::int64_t finished_frames(const Dataset& dataset, std::int64_t known) {
  const auto& shape = *dataset.shape;
  if (element_count(shape) == 0) return 0;
  const auto grid = Grid::regular(shape, dataset.chunks);
  const auto depth = dataset.chunks[0];
  const auto is_stored = [&](const Box& cell) {
    const Lock lock;
    return at_chunk(cell.start, [&] { return locate_chunk(dataset.id, cell.start); }).has_value();
  };
  const auto layer = [&](std::int64_t first) {
    auto box = Box::whole(shape);
    box.start[0] = first;
    box.extent[0] = 1;
    return grid.cells_in(box);
  };
  // A chunk may be stored before it is full, so a layer counts once the writer has gone on to the
  // next.
  while (known + depth < shape[0] && std::ranges::all_of(layer(known), is_stored) &&
         std::ranges::any_of(layer(known + depth), is_stored))
    known += depth;
  return known;
}

std::shared_ptr<const Source> chunk_reader(const Request& request, const Field& field) {
  const auto& dataset = *request.dataset;
  const auto array = array_format(request, field);
  unsigned options = 0;
  check(H5Pget_chunk_opts(dataset.creation, &options), array.layout.label);
  const auto index = std::make_shared<const ChunkIndex>(request, array);
  return chunked_source(array,
                        {.filters = dataset.pipeline,
                         .bytes = element_count(dataset.chunks) * field.record_bytes,
                         .locate =
                             [index](std::span<WantedChunk> batch) {
                               return with_remote_failures([&] {
                                 index->locate(batch);
                                 return batch.size();
                               });
                             },
                         .are_edges_plain = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0,
                         .is_dense = request.members.empty() && field.inner.empty() &&
                                     field.record_bytes == width(array.layout.dtype)});
}

}  // namespace headrace::io::hdf5
