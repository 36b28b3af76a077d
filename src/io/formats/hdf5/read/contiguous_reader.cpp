#include "io/formats/hdf5/read/readers.hpp"
#include "io/remote/url.hpp"

namespace headrace::io::hdf5 {
namespace {

Extent checked(Extent extent, std::string_view label, std::string_view file) {
  if (extent.offset < 0 || extent.offset > extent.blob->bytes() - extent.bytes)
    fail<InputError>("{}: {} is truncated or damaged: its data would lie past the end", label,
                     file);
  return extent;
}

/// libhdf5 would read zeros past the end of one, and would not look beside the HDF5 file.
std::vector<Extent> external_files(const Dataset& dataset, std::int64_t bytes,
                                   std::string_view label) {
  std::vector<Extent> extents;
  for (unsigned i = 0; bytes > 0; ++i) {
    std::string name(4096, '\0');
    off_t offset = 0;
    hsize_t size = 0;
    check(H5Pget_external(dataset.creation, i, name.size() - 1, name.data(), &offset, &size),
          label);
    if (size == 0) continue;
    const auto path = find_referred(name.c_str(), file_of(dataset.id), "HDF5_EXTFILE_PREFIX");
    const auto file = fmt::format("its external file {}", printable(path.string()));
    if (is_url(path) ? !has_key(path) : !Stamp::of(path))
      fail<InputError>("{}: {} is missing", label, file);
    extents.push_back(
        checked({store_of(path).open(path, Retention::cached, printable(path.string())), offset,
                 static_cast<std::int64_t>(std::min<hsize_t>(size, bytes))},
                label, file));
    bytes -= extents.back().bytes;
  }
  return extents;
}

std::vector<Extent> extents_of(const Dataset& dataset, const ArrayFormat& array,
                               std::int64_t bytes) {
  const auto& label = array.layout.label;
  if (bytes == 0) return {};
  if (H5Pget_external_count(dataset.creation) > 0) return external_files(dataset, bytes, label);
  // Behind a user block, the offset of a dataset that was never written looks like a real one.
  H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
  check(H5Dget_space_status(dataset.id, &status), label);
  if (status == H5D_SPACE_STATUS_NOT_ALLOCATED) return {};
  return {checked({array.blob, static_cast<std::int64_t>(H5Dget_offset(dataset.id)), bytes}, label,
                  "the file")};
}

}  // namespace

std::shared_ptr<const Source> contiguous_reader(const Request& request, const Field& field) {
  const auto array = array_format(request, field);
  const auto bytes = element_count(*request.dataset->shape) * field.record_bytes;
  return contiguous_source(array, bytes, extents_of(*request.dataset, array, bytes));
}

}  // namespace headrace::io::hdf5
