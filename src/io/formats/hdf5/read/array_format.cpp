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
  const auto& dataset = *request.dataset;
  if (array.blob->is_remote()) {
    return {request.dataset, request.retention,
            [blob = array.blob, file = dataset.file, path = dataset.path] {
              const Lock lock;
              auto again = std::make_shared<const Dataset>(open_file(file), path);
              if (blob_of(again->id)->identity() != blob->identity())
                fail<InputError>("{} has changed since it was opened", printable(file.string()));
              return again;
            }};
  }
  // libhdf5 takes over half a MiB for a file, whereas a pinned blob takes only a descriptor. So the
  // dataset stays open only if to open it again might find something else.
  const bool may_close = !is_being_written(dataset.id) && dataset.layout != H5D_VIRTUAL;
  // The blob is of the file that holds it, which its path may have reached through a link.
  const auto reopen = [blob = std::static_pointer_cast<const LocalBlob>(array.blob),
                       reference = reference_to(dataset.id)] {
    const Lock lock;
    auto again = dataset_at(blob->present_path(), reference);
    blob->check_is(Stamp(own_file(*again).status()));
    return again;
  };
  return {request.dataset, may_close ? Retention::cached : request.retention, reopen, Bulk::large};
}

}  // namespace headrace::io::hdf5
