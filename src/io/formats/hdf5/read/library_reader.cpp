#include <algorithm>

#include "core/geometry/grid.hpp"
#include "io/formats/hdf5/read/readers.hpp"
#include "io/formats/hdf5/remote_driver.hpp"

namespace headrace::io::hdf5 {
namespace {

/// Reads whole chunks, or blocks that stand in for them.
class LibraryReader final : public BlobSource {
 public:
  LibraryReader(const Request& request, Field field, std::string_view reason, std::string sources)
      : BlobSource(array_format(request, field)),
        kind_(request.dataset->chunks.empty() ? "block" : "chunk"),
        in_memory_(std::move(field.in_memory)),
        rank_(request.dataset->shape->size()),
        dataset_(reopenable(request, array_)),
        sources_(std::move(sources)) {
    // libhdf5 would look for those on this machine.
    if (layout().is_remote && H5Pget_external_count(request.dataset->creation) > 0)
      fail<InputError>("{} has external files, which cannot be read over a network because of {}",
                       request.label(), reason);
    // Stamps and checkpoints of 0.1.0, which misread these, must not match.
    if (field.swapped_in_memory) sources_ += "swapped";
    const auto record_bytes = std::max<std::int64_t>(field.record_bytes, H5Tget_size(in_memory_));
    auto records = request.dataset->chunks;
    if (records.empty()) {
      array_.layout.chunks = records = leading_box(*request.dataset->shape, MiB / record_bytes);
      array_.layout.chunks.insert(array_.layout.chunks.end(), field.inner.begin(),
                                  field.inner.end());
    }
    array_.layout.codec_ns_per_byte = 4;
    // One block is ours. The rest stands for the buffers that libhdf5 allocates to decode it.
    array_.layout.spare_bytes = 3 * element_count(records) * record_bytes;
    array_.layout.method =
        fmt::format("read through H5Dread, one thread at a time, because of {}", reason);
  }

  void identify(Digest& digest) const override {
    BlobSource::identify(digest);
    digest.add(sources_);
  }

 private:
  std::int64_t read_block(const ChunkParts& block, std::byte* to, std::byte* spare) const {
    Shape extent = array_.layout.chunks;
    for (std::size_t axis = 0; axis < extent.size(); ++axis) {
      extent[axis] = std::min(extent[axis], array_.layout.shape[axis] - block.origin[axis]);
    }
    auto bytes = byte_count(extent, array_.layout.dtype);
    std::fill_n(spare, bytes, std::byte{});
    {
      const Lock lock;
      const auto dataset = dataset_.get();
      const auto start = to_sizes(block.origin);
      const Handle stored(H5Dget_space(dataset->id));
      const auto packed = space_for({extent.begin(), extent.begin() + rank_});
      if ((rank_ > 0 && H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.data(), nullptr,
                                            to_sizes(extent).data(), nullptr) < 0) ||
          H5Dread(dataset->id, in_memory_, packed, stored, H5P_DEFAULT, spare) < 0) {
        throw InputError(error_cause());
      }
      hsize_t size = 0;
      if (!dataset->chunks.empty() &&
          H5Dget_chunk_storage_size(dataset->id, start.data(), &size) >= 0) {
        bytes = static_cast<std::int64_t>(size);
      }
    }
    gather(spare, Placement::dense(extent, width(array_.layout.dtype)), block.parts, to);
    return bytes;
  }

  std::int64_t read_stored(const Region& region, std::byte* to, std::span<std::byte> spare,
                           Route /*route*/) const override {
    std::int64_t bytes = 0;
    for_each_chunk(region, array_.layout.chunks, [&](const ChunkParts& block) {
      bytes += at_chunk(
          block.origin,
          [&] { return with_remote_failures([&] { return read_block(block, to, spare.data()); }); },
          kind_);
    });
    return bytes;
  }

  std::string_view kind_;
  Handle in_memory_;
  std::ptrdiff_t rank_;  ///< Of the dataset. The axes after those are the field's.
  Reopenable<Dataset> dataset_;
  std::string sources_;
};

}  // namespace

std::shared_ptr<const Source> library_reader(const Request& request, Field field,
                                             std::string_view reason, std::string sources) {
  field.encoding = Encoding::other;
  return std::make_shared<LibraryReader>(request, std::move(field), reason, std::move(sources));
}

}  // namespace headrace::io::hdf5
