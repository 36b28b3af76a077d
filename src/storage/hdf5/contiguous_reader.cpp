#include "storage/flat.hpp"
#include "storage/hdf5/readers.hpp"

namespace headrace::storage::hdf5 {
namespace {

class ContiguousReader final : public DatasetReader {
 public:
  ContiguousReader(Dataset dataset, ElementType element)
      : DatasetReader(std::move(dataset), std::move(element)) {
    const auto bytes = element_count(layout_.shape) * item_bytes_;
    layout_.scratch_bytes = std::min(bytes, gather_bytes);
    layout_.method = "contiguous, read in parallel";
    // Behind a user block, the offset of a dataset that was never written looks like a real one.
    H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
    if (bytes > 0) check(H5Dget_space_status(dataset_.id, &status), layout_.label);
    if (bytes == 0 || status == H5D_SPACE_STATUS_NOT_ALLOCATED) return;
    offset_ = static_cast<std::int64_t>(H5Dget_offset(dataset_.id));
    if (*offset_ < 0 || *offset_ > file_.status().st_size - bytes) {
      fail<InputError>("{}: the file is truncated or damaged: its data would lie past the end",
                       layout_.label);
    }
  }

 private:
  std::int64_t read_stored(const Region& region, std::byte* to,
                           std::span<std::byte> scratch) const override {
    if (offset_)
      return FlatArray{file_, *offset_, layout_.shape, item_bytes_}.read(region.parts, to, scratch);
    fill(region.parts, to);
    return 0;
  }

  std::optional<std::int64_t> offset_;
};

}  // namespace

std::shared_ptr<Source> contiguous_reader(Dataset dataset, ElementType element) {
  return std::make_shared<ContiguousReader>(std::move(dataset), std::move(element));
}

}  // namespace headrace::storage::hdf5
