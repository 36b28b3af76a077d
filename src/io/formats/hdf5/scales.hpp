// Dimension scales, as netCDF-4 uses them: an axis takes its name from the dataset that is attached
// to it, and its coordinate too, unless that dataset is marked as a bare dimension.
//
// The lock must be held.
#pragma once

#include <headrace/attribute.hpp>

#include "io/formats/hdf5/dataset.hpp"

namespace headrace::io::hdf5 {

/// Those that make it a scale and number it, so that its others need not be readable.
Attributes scale_attributes(hid_t object, std::string_view label);
bool is_scale(const Attributes& attributes);
bool is_bare_dimension(const Attributes& attributes);

/// An axis of a dataset, and the dataset at the other end of a link between that and a scale.
struct Attachment {
  std::string path;
  std::size_t axis = 0;

  std::int64_t length = 0;  ///< Of that axis, in a list of users.
};

/// The scales of each axis, in order. A link that leads nowhere is left out.
std::vector<Attachment> scales_of(const Dataset& dataset);
/// Finding a scale's path searches the file, so those that are `known` are remembered.
std::vector<Attachment> scales_of(const Dataset& dataset, std::map<hobj_ref_t, std::string>& known);
/// The same with what netCDF adds: a scale is its own first dimension, and gives its others by
/// their numbers, as no scale can be attached to it.
std::vector<Attachment> dimensions_of(const Dataset& dataset);
/// The datasets that name a scale, in either way. This searches the file, as the scale's own list
/// misses copies and keeps datasets that were deleted.
std::vector<Attachment> users_of(const Dataset& scale);

/// For each axis, the path of its scale and its name, either of which may be empty.
struct NamedAxis {
  std::string name{};
  std::string scale{};
};
std::vector<NamedAxis> named_axes(const Dataset& dataset, const Attributes& attributes);

// These throw ResourceError.
/// `name` is empty for a bare dimension. `number` is netCDF's, and unique in the file.
void make_scale(hid_t id, const std::string& name, std::int64_t length, std::int32_t number,
                std::string_view label);
void attach(hid_t file, const std::string& scale, const Attachment& user, std::string_view label);
void detach(hid_t file, const std::string& scale, const Attachment& user, std::string_view label);

/// netCDF's number for a scale, or -1.
std::int32_t dimension_number(const Attributes& attributes);

}  // namespace headrace::io::hdf5
