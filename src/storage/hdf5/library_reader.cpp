#include <algorithm>

#include "core/grid.hpp"
#include "storage/flat.hpp"
#include "storage/hdf5/readers.hpp"

namespace headrace::storage::hdf5 {
namespace {

/// Reads whole chunks, or blocks that stand in for them.
class LibraryReader final : public DatasetReader {
 public:
  LibraryReader(Dataset dataset, ElementType element, std::string_view reason)
      : DatasetReader(std::move(dataset), std::move(element)) {
    element_.encoding = Encoding::native;
    if (layout_.chunks.empty()) layout_.chunks = leading_block(layout_.shape, MiB / item_bytes_);
    layout_.codec_ns_per_byte = 4;
    // One block is ours. The rest stands for the buffers that libhdf5 allocates to decode it.
    layout_.scratch_bytes = 3 * element_count(layout_.chunks) * item_bytes_;
    layout_.method =
        fmt::format("read through H5Dread, one thread at a time, because of {}", reason);
  }

 private:
  std::int64_t read_block(const ChunkParts& block, std::byte* to, std::byte* scratch) const {
    Shape extent = layout_.chunks;
    for (std::size_t axis = 0; axis < extent.size(); ++axis) {
      extent[axis] = std::min(extent[axis], layout_.shape[axis] - block.origin[axis]);
    }
    auto bytes = element_count(extent) * item_bytes_;
    std::fill_n(scratch, bytes, std::byte{});
    {
      const Lock lock;
      const auto start = to_sizes(block.origin);
      const auto count = to_sizes(extent);
      const Handle stored(H5Dget_space(dataset_.id));
      const Handle packed(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
      if ((!count.empty() && H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.data(), nullptr,
                                                 count.data(), nullptr) < 0) ||
          H5Dread(dataset_.id, element_.in_memory, packed, stored, H5P_DEFAULT, scratch) < 0) {
        throw InputError(error_cause());
      }
      hsize_t size = 0;
      if (!dataset_.chunks.empty() &&
          H5Dget_chunk_storage_size(dataset_.id, start.data(), &size) >= 0) {
        bytes = static_cast<std::int64_t>(size);
      }
    }
    gather(scratch, extent, item_bytes_, block.parts, to);
    return bytes;
  }

  std::int64_t read_stored(const Region& region, std::byte* to,
                           std::span<std::byte> scratch) const override {
    return read_chunks(
        region, [&](const ChunkParts& block) { return read_block(block, to, scratch.data()); });
  }
};

}  // namespace

std::shared_ptr<Source> library_reader(Dataset dataset, ElementType element,
                                       std::string_view reason) {
  return std::make_shared<LibraryReader>(std::move(dataset), std::move(element), reason);
}

}  // namespace headrace::storage::hdf5
