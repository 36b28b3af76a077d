#include <fcntl.h>

#include "io/chunked/convert.hpp"
#include "io/formats/hdf5/driver.hpp"
#include "io/formats/hdf5/read/readers.hpp"
#include "io/formats/hdf5/remote_driver.hpp"
#include "io/remote/url.hpp"

namespace headrace::io::hdf5 {
namespace {

/// It shares libhdf5's lock on the file, which so outlasts the dataset.
File own_file(const Dataset& dataset) {
  const int descriptor = ::fcntl(descriptor_of(dataset.id), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) fail<ResourceError>("{}: {}", dataset.label, system_message(errno));
  return {descriptor, dataset.label};
}

/// Of the field, in an array of stored elements of this shape.
Placement placement_in(const Shape& records, const Field& field) {
  auto placement = Placement::dense(records, field.record_bytes, field.offset);
  placement.pitches.insert(placement.pitches.end(), field.inner_pitches.begin(),
                           field.inner_pitches.end());
  placement.item_bytes = width(*field.dtype);
  return placement;
}

}  // namespace

std::vector<std::byte> fill_value(const Dataset& dataset, hid_t type) {
  // Where libhdf5 would leave the elements untouched, h5py gives zeros.
  H5D_fill_value_t defined = H5D_FILL_VALUE_UNDEFINED;
  H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
  check(H5Pfill_value_defined(dataset.creation, &defined), dataset.label);
  check(H5Pget_fill_time(dataset.creation, &time), dataset.label);
  if (defined != H5D_FILL_VALUE_USER_DEFINED ||
      (time == H5D_FILL_TIME_NEVER && dataset.layout != H5D_VIRTUAL))
    return {};
  std::vector<std::byte> value(H5Tget_size(type));
  check(H5Pget_fill_value(dataset.creation, type, value.data()), dataset.label);
  return value;
}

ArrayFormat array_format(const Request& request, const Field& field) {
  const auto& dataset = *request.dataset;
  ArrayFormat array{
      {.dtype = *field.dtype,
       .shape = request.shape(field),
       .chunks = dataset.chunks,
       .label = request.label()},
      is_url(dataset.file)
          ? blob_of(dataset.id)
          : std::make_shared<LocalBlob>(file_of(dataset.id), own_file(dataset), request.retention,
                                        request.label(), is_being_written(dataset.id)),
      placement_in(dataset.chunks.empty() ? *dataset.shape : dataset.chunks, field),
      field.encoding == Encoding::swapped || field.swapped_in_memory};
  if (auto& chunks = array.layout.chunks; !chunks.empty())
    chunks.insert(chunks.end(), field.inner.begin(), field.inner.end());
  if (field.encoding != Encoding::other) array.fill = fill_value(dataset, dataset.type);
  array.fill_placement = placement_in(Shape(dataset.shape->size(), 1), field);
  std::fill_n(array.fill_placement.pitches.begin(), dataset.shape->size(), 0);
  return array;
}

Reopenable<Dataset> reopenable(const Request& request, const ArrayFormat& array) {
  // libhdf5 takes over half a MiB for a file, whereas a pinned blob takes only a descriptor. So the
  // dataset stays open only if to open it again would be slow, or might find something else.
  const bool may_close = !array.blob->is_remote() && !is_being_written(request.dataset->id) &&
                         request.dataset->layout != H5D_VIRTUAL;
  return {request.dataset, may_close ? Retention::cached : request.retention,
          [blob = array.blob, file = request.dataset->file, path = request.dataset->path] {
            const Lock lock;
            const auto* local = dynamic_cast<const LocalBlob*>(blob.get());
            auto dataset = std::make_shared<const Dataset>(
                open_file(local != nullptr ? local->present_path() : file), path);
            if (local != nullptr) {
              local->check_is(Stamp(own_file(*dataset).status()));
            } else if (blob_of(dataset->id)->identity() != blob->identity()) {
              fail<InputError>("{} has changed since it was opened", printable(file.string()));
            }
            return dataset;
          }};
}

}  // namespace headrace::io::hdf5
