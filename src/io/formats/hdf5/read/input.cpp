#include "io/formats/hdf5/read/input.hpp"

#include "io/arrays/join.hpp"
#include "io/arrays/mosaic.hpp"
#include "io/arrays/time_order.hpp"
#include "io/formats/advice.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/driver.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/netcdf.hpp"
#include "io/formats/hdf5/nexus.hpp"
#include "io/formats/hdf5/read/readers.hpp"
#include "io/formats/hdf5/scales.hpp"
#include "io/remote/url.hpp"

namespace headrace::io::hdf5 {
namespace {

namespace fs = std::filesystem;

/// One attribute that cannot be read must not keep anyone from the values, unless it says what they
/// mean.
void add_attributes(Stored& stored, const Dataset& dataset) {
  try {
    stored.attributes = read_attributes(dataset.id, dataset.label);
    inherit_from_coordinate(dataset, stored.attributes);
  } catch (const InputError& error) {
    stored.unread_attributes = error.what();
  }
  for (const auto name : packing_attributes) {
    if (stored.attributes.contains(name) || H5Aexists(dataset.id, name.data()) == 0) continue;
    try {
      stored.attributes.merge(read_attributes(dataset.id, dataset.label, {std::string(name)}));
      if (!stored.attributes.contains(name) && stored.source &&
          !is_complex(stored.source->layout().dtype))
        stored.unread_packing = fmt::format("{}: its {} is no number", dataset.label, name);
    } catch (const InputError& error) {
      stored.unread_packing = error.what();
    }
  }
}

/// netCDF does not store the last records of a variable if they were never written.
void extend(Stored& stored, const Dataset& dataset, DimensionLengths& lengths) {
  const auto written = stored.shape;
  std::ranges::copy(lengths.shape_of(dataset), stored.shape.begin());
  if (!is_addressable(stored.shape))
    fail<InputError>("{}: its dimensions make it impossibly large", stored.label);
  if (stored.shape == written || !stored.source) return;
  std::vector<Patch> patches;
  if (element_count(written) > 0)
    patches.push_back({stored.source, solid_lattice(written), solid_lattice(written)});
  const auto dtype = stored.source->layout().dtype;
  // netCDF's default for bytes is too likely to be a real value.
  if (is_integer(dtype) && width(dtype) > 1 && !stored.attributes.contains("_FillValue"))
    stored.attributes.emplace("_FillValue", default_fill_attribute(dtype));
  stored.source = make_mosaic(
      {.dtype = dtype, .shape = stored.shape, .label = stored.label, .method = "filled up"},
      std::move(patches), fill_of(dataset, stored.attributes, dtype));
}

/// Without its dimensions.
Stored open_values(Request request, DimensionLengths& lengths) {
  const auto& dataset = *request.dataset;
  const auto field = request.field();
  Stored stored{.label = request.label(),
                .shape = request.shape(field),
                .id = id_of(dataset),
                .members = field.members};
  stored.datasets = {stored.id};
  request.whole = &stored;
  stored.is_being_written = is_being_written(dataset.id);
  // Only a chunk that comes to be when it is written says how far the writer is.
  H5D_alloc_time_t allocated = H5D_ALLOC_TIME_EARLY;
  H5Pget_alloc_time(dataset.creation, &allocated);
  if (stored.is_being_written && !dataset.chunks.empty() && allocated == H5D_ALLOC_TIME_INCR &&
      (is_unlimited(dataset, 0) ||
       byte_count(stored.shape, field.dtype.value_or(DType::uint8)) > 64 * MiB) &&
      request.retention == Retention::pinned)
    stored.finished_frames = [own = request.dataset](std::int64_t known) {
      return finished_frames(*own, known);
    };
  if (field.dtype || field.members.empty()) stored.source = open_source(request);
  if (request.members.empty()) add_attributes(stored, dataset);  // They describe a whole record.
  if (!is_netcdf_variable(dataset)) return stored;
  if (request.members.empty()) stored.conventions = Conventions::netcdf;
  extend(stored, dataset, lengths);
  return stored;
}

/// A coordinate that cannot be used must not keep anyone from the values, so it is left out.
void add_coordinate(Dimension& dimension, const Request& of, const std::string& scale,
                    std::int64_t length, DimensionLengths& lengths) {
  try {
    const auto dataset = std::make_shared<const Dataset>(of.dataset->id, scale);
    if (!dataset->shape || dataset->shape->empty() ||
        is_bare_dimension(scale_attributes(dataset->id, dataset->label)))
      return;
    const auto entries = is_netcdf_variable(*dataset) ? lengths.of(*dataset) : (*dataset->shape)[0];
    if (entries > length) {
      dimension.warning = fmt::format(
          "{} holds only {} of the {} entries of its dimension {}, and is read that short",
          of.label(), length, entries, printable(dimension.name));
    }
    if (entries != length) return;
    dimension.id = id_of(*dataset);
    if (auto texts = read_texts(*dataset); texts && std::ssize(*texts) == (*dataset->shape)[0]) {
      texts->resize(length);
      dimension.texts = std::make_shared<const std::vector<std::string>>(std::move(*texts));
      return;
    }
    auto stored = open_values({dataset, {}, Retention::cached, of.allow_missing_sources}, lengths);
    if (stored.source && stored.shape.size() == 1)
      dimension.coordinate = std::make_shared<const Stored>(std::move(stored));
  } catch (const InputError&) {
    return;
  }
}

Stored open_in(const Handle& id, OpenRequest& wanted) {
  const auto named = plain_path(wanted.name);
  const auto signal = wanted.wants_only_stamps ? std::nullopt : nexus_signal(id, named);
  if (signal) wanted.name = *signal;
  if (wanted.name.empty()) wanted.name = only_numeric_dataset(id);
  const auto path = dataset_path(id, (wanted.name.starts_with('/') ? "" : "/") + wanted.name);
  require_dataset(id, path);
  const Request request{std::make_shared<const Dataset>(id, path), wanted.members, wanted.retention,
                        wanted.allow_missing_sources};
  DimensionLengths lengths;
  auto stored = open_values(request, lengths);
  if (is_bare_dimension(stored.attributes)) {
    fail<InputError>(
        "{} is a dimension without a variable, so it has no values; arange({}) gives its indices",
        stored.label, lengths.of(*request.dataset));
  }
  for (const auto& axis : named_axes(*request.dataset, stored.attributes)) {
    const auto length = stored.shape[stored.dimensions.size()];
    auto& dimension = stored.dimensions.emplace_back(Dimension{axis.name});
    if (!axis.scale.empty()) add_coordinate(dimension, request, axis.scale, length, lengths);
  }
  stored.dimensions.resize(stored.shape.size());
  stored.nexus_axes = nexus_axes(id, path, stored);
  if (signal && wanted.retention == Retention::pinned)
    stored.group_attributes =
        read_attributes(Handle(H5Oopen(id, named.c_str(), H5P_DEFAULT)), stored.label);
  return stored;
}

}  // namespace

Stored open_variable(const fs::path& file, OpenRequest& wanted) {
  const Lock lock;
  const auto id = open_file(file);
  try {
    return open_in(id, wanted);
  } catch (const InputError&) {
    // libhdf5 opens a file that this one refers to in this one's mode, and that may be growing.
    const auto other = last_opened();
    if (is_url(file) || other == file || !is_growing(other)) throw;
    return open_in(open_as_growing(file), wanted);
  }
}

Texts open_texts(const fs::path& file, const std::string& path) {
  const Lock lock;
  const auto id = open_file(file);
  auto texts = read_texts(Dataset(id, dataset_path(id, path)));
  return texts ? std::make_shared<const std::vector<std::string>>(std::move(*texts)) : nullptr;
}

Dimension open_scale(const fs::path& file, const std::string& path) {
  const Lock lock;
  const Request scale{std::make_shared<const Dataset>(open_file(file), path)};
  Dimension dimension;
  DimensionLengths lengths;
  add_coordinate(dimension, scale, path, lengths.of(*scale.dataset), lengths);
  return dimension;
}

}  // namespace headrace::io::hdf5
