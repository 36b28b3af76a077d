#include "core/geometry/grid.hpp"
#include "io/formats/hdf5/driver.hpp"
#include "io/formats/hdf5/read/readers.hpp"
#include "io/formats/hdf5/remote_driver.hpp"

namespace headrace::io::hdf5 {
namespace {

/// A dataset of this few chunks that may be closed notes where they all are, and so never needs
/// libhdf5 again.
constexpr std::int64_t most_noted_chunks = 32;

class ChunkIndex {
 public:
  ChunkIndex(const Request& request, const ArrayFormat& array)
      : grid_(Grid::regular(array.layout.shape, array.layout.chunks)),
        chunks_(array.layout.chunks),
        dataset_(reopenable(request, array)) {
    if (dataset_.pinned() != nullptr || element_count(grid_.space) == 0 ||
        grid_.count() > most_noted_chunks)
      return;
    try {
      for (const auto& cell : grid_.cells_in(Box::whole(grid_.space)))
        noted_.push_back(locate_chunk(request.dataset->id, cell.start));
    } catch (const InputError&) {
      noted_.clear();  // It is reported if that chunk is read.
    }
  }

  void locate(std::span<WantedChunk> batch) const {
    if (noted_.empty()) {
      const Lock lock;
      const auto dataset = dataset_.get();
      for (auto& each : batch) {
        const auto& origin = each.chunk.origin;
        each.stored = at_chunk(origin, [&] { return locate_chunk(dataset->id, origin); });
      }
      return;
    }
    for (auto& [chunk, stored] : batch) {
      std::int64_t number = 0;
      for (std::size_t axis = 0; axis < chunks_.size(); ++axis)
        number = number * ceil_div(grid_.space[axis], chunks_[axis]) +
                 chunk.origin[axis] / chunks_[axis];
      stored = noted_[number];
    }
  }

 private:
  Grid grid_;
  Shape chunks_;
  Reopenable<Dataset> dataset_;
  std::vector<std::optional<StoredChunk>> noted_;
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
