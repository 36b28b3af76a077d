#include "storage/hdf5/scales.hpp"

#include <H5DSpublic.h>

#include "storage/hdf5/attributes.hpp"

namespace headrace::storage::hdf5 {
namespace {

constexpr std::string_view bare_mark = "This is a netCDF dimension but not a netCDF variable.";
constexpr const char* number_name = "_Netcdf4Dimid";

std::string_view text_of(const Attributes& attributes, std::string_view name) {
  const auto entry = attributes.find(name);
  return entry != attributes.end() && entry->second.text() != nullptr ? *entry->second.text()
                                                                      : std::string_view();
}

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

void add_referred(hid_t in, hobj_ref_t reference, std::size_t axis, std::vector<Attachment>& to) {
  const Handle object(H5Rdereference2(in, H5P_DEFAULT, H5R_OBJECT, &reference));
  if (!object.valid() || H5Iget_type(object) != H5I_DATASET) return;
  if (auto path = path_of(object); !path.empty()) to.push_back({std::move(path), axis});
}

template <class Change>
void change_link(Change change, hid_t file, const std::string& scale, const Attachment& user,
                 std::string_view label) {
  const Handle from(check<ResourceError>(H5Dopen2(file, user.path.c_str(), H5P_DEFAULT), label));
  const Handle to(check<ResourceError>(H5Dopen2(file, scale.c_str(), H5P_DEFAULT), label));
  if (change(from, to, user.axis) < 0) {
    fail<ResourceError>("{}: the link between {} and its scale {} cannot be changed", label,
                        printable(user.path), printable(scale));
  }
}

}  // namespace

bool is_scale(const Attributes& attributes) {
  return text_of(attributes, "CLASS") == DIMENSION_SCALE_CLASS;
}

bool is_bare_dimension(const Attributes& attributes) {
  return is_scale(attributes) && text_of(attributes, "NAME").starts_with(bare_mark);
}

std::vector<Attachment> scales_of(const Dataset& dataset) {
  const auto lists =
      read_list<hvl_t>(dataset.id, DIMENSION_LIST, Handle(H5Tvlen_create(H5T_STD_REF_OBJ)));
  std::vector<Attachment> scales;
  for (std::size_t axis = 0; axis < lists.size(); ++axis) {
    const std::unique_ptr<void, herr_t (*)(void*)> owner(lists[axis].p, H5free_memory);
    if (!dataset.shape || axis >= dataset.shape->size()) continue;
    for (const auto reference :
         std::span(static_cast<const hobj_ref_t*>(owner.get()), lists[axis].len))
      add_referred(dataset.id, reference, axis, scales);
  }
  return scales;
}

std::vector<Attachment> users_of(const Dataset& scale) {
  struct Entry {
    hobj_ref_t dataset;
    unsigned axis;
  };
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Entry)));
  H5Tinsert(type, "dataset", offsetof(Entry, dataset), H5T_STD_REF_OBJ);
  H5Tinsert(type, "dimension", offsetof(Entry, axis), H5T_NATIVE_UINT);
  std::vector<Attachment> users;
  for (const auto& entry : read_list<Entry>(scale.id, REFERENCE_LIST, type))
    add_referred(scale.id, entry.dataset, entry.axis, users);
  return users;
}

std::vector<NamedAxis> named_axes(const Dataset& dataset, const Attributes& attributes) {
  std::vector<NamedAxis> axes(dataset.shape ? dataset.shape->size() : 0);
  auto scales = scales_of(dataset);
  if (axes.size() == 1 && is_scale(attributes)) scales = {{path_of(dataset.id), 0}};
  for (const auto& [path, axis] : scales) {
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
  change_link(H5DSattach_scale, file, scale, user, label);
}

void detach(hid_t file, const std::string& scale, const Attachment& user, std::string_view label) {
  change_link(H5DSdetach_scale, file, scale, user, label);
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

}  // namespace headrace::storage::hdf5
