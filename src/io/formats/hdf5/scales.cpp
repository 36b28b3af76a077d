#include "io/formats/hdf5/scales.hpp"

#include <H5DSpublic.h>

#include <algorithm>
#include <set>

#include "core/cf/packing.hpp"
#include "io/formats/hdf5/attributes.hpp"

namespace headrace::io::hdf5 {
namespace {

constexpr std::string_view bare_mark = "This is a netCDF dimension but not a netCDF variable.";
constexpr const char* number_name = "_Netcdf4Dimid";

/// All values of an attribute as this type, or none if it has no such values. libhdf5's own
/// functions for scales trust these attributes' types and sizes.
template <class T>
std::vector<T> read_list(hid_t object, const char* name, hid_t type) {
  if (H5Aexists(object, name) <= 0) return {};
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  const auto count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)));
  if (count <= 0 || count > MiB) return {};
  std::vector<T> values(count);
  if (H5Aread(attribute, type, values.data()) < 0) values.clear();
  return values;
}

/// For each axis, the scales that the dataset names.
std::vector<std::vector<hobj_ref_t>> references_of(hid_t dataset) {
  std::vector<std::vector<hobj_ref_t>> references;
  for (const auto& list :
       read_list<hvl_t>(dataset, DIMENSION_LIST, Handle(H5Tvlen_create(H5T_STD_REF_OBJ)))) {
    const std::unique_ptr<void, herr_t (*)(void*)> owner(list.p, H5free_memory);
    const auto* first = static_cast<const hobj_ref_t*>(list.p);
    references.emplace_back(first, first + list.len);
  }
  return references;
}

/// The numbers of a scale's dimensions, if it has several.
std::vector<std::int32_t> numbered_dimensions(hid_t dataset) {
  if (H5Aexists(dataset, "CLASS") <= 0) return {};
  auto numbers = read_list<std::int32_t>(dataset, "_Netcdf4Coordinates", H5T_NATIVE_INT32);
  return numbers.size() > 1 ? numbers : std::vector<std::int32_t>();
}

/// In the dataset's group or one above it. Empty if there is none.
std::string scale_numbered(const Dataset& dataset, std::int32_t number) {
  for (std::filesystem::path at = path_of(dataset.id); at.has_relative_path();) {
    at = at.parent_path();
    const Handle group(H5Gopen2(dataset.id, at.c_str(), H5P_DEFAULT));
    for (const auto& name : names_in(group)) {
      const Handle object(H5Oopen(group, name.c_str(), H5P_DEFAULT));
      if (dimension_number(scale_attributes(object, dataset.label)) == number) return at / name;
    }
  }
  return {};
}

bool names_scale(hid_t dataset, std::size_t axis, hid_t scale) {
  const auto references = references_of(dataset);
  return axis < references.size() && std::ranges::count(references[axis], reference_to(scale)) != 0;
}

void set_link(bool linked, hid_t file, const std::string& scale, const Attachment& user,
              std::string_view label) {
  const Handle from(check<ResourceError>(H5Dopen2(file, user.path.c_str(), H5P_DEFAULT), label));
  const Handle to(check<ResourceError>(H5Dopen2(file, scale.c_str(), H5P_DEFAULT), label));
  if (!numbered_dimensions(from).empty()) return;  // The scale keeps its number.
  // These fail, having done what matters, if the scale's own list of its users is out of date.
  (linked ? H5DSattach_scale : H5DSdetach_scale)(from, to, user.axis);
  if (names_scale(from, user.axis, to) != linked) {
    fail<ResourceError>("{}: the link between {} and its scale {} cannot be changed", label,
                        printable(user.path), printable(scale));
  }
}

}  // namespace

Attributes scale_attributes(hid_t object, std::string_view label) {
  if (H5Iget_type(object) != H5I_DATASET || H5Aexists(object, "CLASS") <= 0) return {};
  auto attributes = read_attributes(object, label, {"CLASS", "NAME", number_name});
  return is_scale(attributes) ? std::move(attributes) : Attributes();
}

bool is_scale(const Attributes& attributes) {
  return text_of(attributes, "CLASS") == DIMENSION_SCALE_CLASS;
}

bool is_bare_dimension(const Attributes& attributes) {
  return is_scale(attributes) && text_of(attributes, "NAME").starts_with(bare_mark);
}

std::vector<Attachment> scales_of(const Dataset& dataset,
                                  std::map<hobj_ref_t, std::string>& known) {
  auto references = references_of(dataset.id);
  references.resize(dataset.shape ? dataset.shape->size() : 0);
  std::vector<Attachment> scales;
  for (std::size_t axis = 0; axis < references.size(); ++axis) {
    for (const auto reference : references[axis]) {
      const auto [entry, is_new] = known.try_emplace(reference);
      if (is_new) {
        const Handle object(H5Rdereference2(dataset.id, H5P_DEFAULT, H5R_OBJECT, &reference));
        if (object.valid() && H5Iget_type(object) == H5I_DATASET) entry->second = path_of(object);
      }
      if (!entry->second.empty()) scales.push_back({entry->second, axis});
    }
  }
  return scales;
}

std::vector<Attachment> scales_of(const Dataset& dataset) {
  std::map<hobj_ref_t, std::string> none;
  return scales_of(dataset, none);
}

std::vector<Attachment> dimensions_of(const Dataset& dataset) {
  const auto rank = dataset.shape ? dataset.shape->size() : 0;
  const auto numbers = numbered_dimensions(dataset.id);
  if ((rank != 1 && (rank == 0 || numbers.size() != rank)) ||
      scale_attributes(dataset.id, dataset.label).empty())
    return scales_of(dataset);
  std::vector<Attachment> scales{{path_of(dataset.id), 0}};
  for (std::size_t axis = 1; axis < rank; ++axis) {
    if (auto path = scale_numbered(dataset, numbers[axis]); !path.empty())
      scales.push_back({std::move(path), axis});
  }
  return scales;
}

std::vector<Attachment> users_of(const Dataset& scale) {
  std::vector<Attachment> users;
  if (H5Aexists(scale.id, "CLASS") <= 0) return users;
  const auto wanted = reference_to(scale.id);
  const Handle file(H5Iget_file_id(scale.id));
  const auto number = dimension_number(scale_attributes(scale.id, scale.label));
  std::set<hobj_ref_t> seen;
  for_each_link(file, scale.label, [&](const std::string& path, const Handle& object) {
    if (!object.valid() || H5Iget_type(object) != H5I_DATASET || !is_hard_link(file, path) ||
        !seen.insert(reference_to(object)).second)
      return;
    const auto references = references_of(object);
    const auto numbers = numbered_dimensions(object);
    for (std::size_t axis = 0; axis < std::max(references.size(), numbers.size()); ++axis) {
      if ((axis < references.size() && std::ranges::count(references[axis], wanted) != 0) ||
          (axis > 0 && axis < numbers.size() && numbers[axis] == number)) {
        const auto shape = shape_of(Handle(H5Dget_space(object)), scale.label).value_or(Shape());
        users.push_back({path, axis, axis < shape.size() ? shape[axis] : 0});
      }
    }
  });
  return users;
}

std::vector<NamedAxis> named_axes(const Dataset& dataset, const Attributes& attributes) {
  std::vector<NamedAxis> axes(dataset.shape ? dataset.shape->size() : 0);
  for (const auto& [path, axis, unused] : dimensions_of(dataset)) {
    if (axes[axis].scale.empty()) axes[axis] = {path.substr(path.rfind('/') + 1), path};
  }
  const auto labels = attributes.find(DIMENSION_LABELS);
  const auto* texts = labels == attributes.end()
                          ? nullptr
                          : std::get_if<std::vector<std::string>>(&labels->second.values);
  for (std::size_t axis = 0; texts != nullptr && axis < std::min(axes.size(), texts->size());
       ++axis) {
    if (axes[axis].name.empty()) axes[axis].name = (*texts)[axis];
  }
  return axes;
}

void make_scale(hid_t id, const std::string& name, std::int64_t length, std::int32_t number,
                std::string_view label) {
  check<ResourceError>(
      H5DSset_scale(id, (name.empty() ? fmt::format("{}{:10}", bare_mark, length) : name).c_str()),
      label);
  write_attributes(id, {{number_name, number}}, label);
}

void attach(hid_t file, const std::string& scale, const Attachment& user, std::string_view label) {
  set_link(true, file, scale, user, label);
}

void detach(hid_t file, const std::string& scale, const Attachment& user, std::string_view label) {
  set_link(false, file, scale, user, label);
}

std::int32_t dimension_number(const Attributes& attributes) {
  const auto entry = attributes.find(number_name);
  const auto* numbers = entry == attributes.end()
                            ? nullptr
                            : std::get_if<std::vector<std::int64_t>>(&entry->second.values);
  return numbers == nullptr || numbers->empty()
             ? -1
             : static_cast<std::int32_t>(std::clamp<std::int64_t>((*numbers)[0], -1, 1 << 30));
}

}  // namespace headrace::io::hdf5
