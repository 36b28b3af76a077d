#include <fcntl.h>

#include "io/chunked/convert.hpp"
#include "io/formats/hdf5/driver.hpp"
#include "io/formats/hdf5/read/readers.hpp"

namespace headrace::io::hdf5 {
namespace {

/// It shares libhdf5's lock on the file, which so outlasts the dataset.
File own_file(const Dataset& dataset) {
  const int descriptor = ::fcntl(descriptor_of(dataset.id), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) fail<ResourceError>("{}: {}", dataset.label, system_message(errno));
  return {descriptor, dataset.label};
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

DatasetReader::DatasetReader(const Request& request, const Field& field)
    : layout_{.dtype = *field.dtype,
              .shape = request.shape(field),
              .chunks = request.dataset->chunks,
              .label = request.label()},
      file_(file_of(request.dataset->id), own_file(*request.dataset), request.tenure,
            layout_.label),
      chunked_(!layout_.chunks.empty()),
      swapped_(field.encoding == Encoding::swapped || field.swapped_in_memory),
      fill_placement_{0, Shape(layout_.shape.size()), width(layout_.dtype)} {
  if (chunked_) layout_.chunks.insert(layout_.chunks.end(), field.inner.begin(), field.inner.end());
  if (field.encoding != Encoding::other)
    fill_ = fill_value(*request.dataset, request.dataset->type);
  if (!fill_.empty())
    fill_placement_ = placement_in(Shape(request.dataset->shape->size(), 1), field);
  std::fill_n(fill_placement_.pitches.begin(), request.dataset->shape->size(), 0);
  if (fill_.empty()) fill_.resize(width(layout_.dtype));
}

Placement DatasetReader::placement_in(const Shape& records, const Field& field) {
  auto placement = Placement::dense(records, field.record_bytes, field.offset);
  placement.pitches.insert(placement.pitches.end(), field.inner_pitches.begin(),
                           field.inner_pitches.end());
  placement.item_bytes = width(*field.dtype);
  return placement;
}

Held<Dataset> DatasetReader::hold(const Request& request) const {
  return {request.dataset, request.tenure,
          [this, file = request.dataset->file, path = request.dataset->path] {
            auto dataset = std::make_shared<const Dataset>(open_file(file), path);
            file_.check_is(Stamp(own_file(*dataset).status()));
            return dataset;
          }};
}

std::int64_t DatasetReader::read(const Region& region, std::byte* to, std::span<std::byte> spare,
                                 Route route) const {
  std::int64_t stored = 0;
  try {
    stored = read_stored(region, to, spare, route);
  } catch (const InputError& error) {
    check_unchanged();
    fail<InputError>("{}: {}", layout_.label, error.what());
  }
  if (swapped_) swap_bytes(region.parts, to, layout_.dtype);
  if (layout_.dtype == DType::boolean) normalise_booleans(region.parts, to);
  return stored;
}

void DatasetReader::fill(std::span<const Part> parts, std::byte* to) const {
  gather(fill_.data(), fill_placement_, parts, to);
}

}  // namespace headrace::io::hdf5
