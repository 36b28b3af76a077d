#include "io/formats/hdf5/netcdf.hpp"

#include <algorithm>
#include <cstring>

#include "core/cf/packing.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/scales.hpp"
#include "io/formats/hdf5/types.hpp"

namespace headrace::io::hdf5 {
namespace {

constexpr std::string_view non_coordinate_prefix = "_nc4_non_coord_";

bool root_has(hid_t object, const char* attribute) {
  return H5Aexists_by_name(object, "/", attribute, H5P_DEFAULT) > 0;
}

/// Nothing if HDF5 has none of its own for the dataset.
std::optional<FillValue> stored_fill(const Dataset& dataset, DType dtype) {
  H5D_fill_value_t defined = H5D_FILL_VALUE_UNDEFINED;
  FillValue value{};
  const bool found = H5Pfill_value_defined(dataset.creation, &defined) >= 0 &&
                     defined == H5D_FILL_VALUE_USER_DEFINED &&
                     H5Pget_fill_value(dataset.creation, type_for(dtype), value.data()) >= 0;
  return found ? std::optional(value) : std::nullopt;
}

template <class T>
FillValue converted(T number, DType dtype) {
  FillValue value{};
  std::memcpy(value.data(), &number, sizeof number);
  H5Tconvert(type_for(dtype_of<T>()), type_for(dtype), 1, value.data(), nullptr, H5P_DEFAULT);
  std::fill(value.begin() + width(dtype), value.end(), std::byte{});
  return value;
}

}  // namespace

bool is_netcdf_file(hid_t object) {
  return root_has(object, "_NCProperties") || is_classic_model(object);
}

bool is_classic_model(hid_t file) { return root_has(file, "_nc3_strict"); }

bool is_netcdf_variable(const Dataset& dataset) {
  const auto is_numbered = [](hid_t object) { return H5Aexists(object, "_Netcdf4Dimid") > 0; };
  if (is_netcdf_file(dataset.id) || is_numbered(dataset.id)) return true;
  if (H5Tget_class(dataset.type) == H5T_FLOAT &&
      stored_fill(dataset, DType::float64) == default_fill(DType::float64))
    return true;
  return std::ranges::any_of(scales_of(dataset), [&](const Attachment& attached) {
    const Handle scale(H5Oopen(dataset.id, attached.path.c_str(), H5P_DEFAULT));
    return is_numbered(scale) || is_bare_dimension(scale_attributes(scale, dataset.label));
  });
}

std::string non_coordinate_path(const std::string& path) {
  return std::string(path).insert(path.rfind('/') + 1, non_coordinate_prefix);
}

std::string dataset_path(hid_t file, const std::string& variable) {
  auto path = non_coordinate_path(variable);
  return H5Lexists(file, path.c_str(), H5P_DEFAULT) > 0 ? path : variable;
}

std::string variable_path(std::string dataset) {
  const auto name = dataset.rfind('/') + 1;
  if (std::string_view(dataset).substr(name).starts_with(non_coordinate_prefix))
    dataset.erase(name, non_coordinate_prefix.size());
  return dataset;
}

std::int64_t DimensionLengths::of(const Dataset& scale) {
  const auto [entry, added] = known_.try_emplace(scale.label, scale.shape.value().at(0));
  if (!added || !is_unlimited(scale, 0)) return entry->second;
  // A bare dimension's own length means nothing.
  if (is_bare_dimension(scale_attributes(scale.id, scale.label))) entry->second = 0;
  for (const auto& user : users_of(scale)) entry->second = std::max(entry->second, user.length);
  return entry->second;
}

Shape DimensionLengths::shape_of(const Dataset& dataset) {
  auto shape = dataset.shape.value_or(Shape());
  for (const auto& [path, axis, unused] : dimensions_of(dataset)) {
    if (!is_unlimited(dataset, axis)) continue;
    const Dataset scale(dataset.id, path);
    if (scale.shape && !scale.shape->empty() && is_unlimited(scale, 0))
      shape[axis] = std::max(shape[axis], of(scale));
  }
  return shape;
}

std::optional<FillValue> given_fill(const Attributes& attributes, DType dtype) {
  const auto given = attributes.find("_FillValue");
  if (given == attributes.end() || dtype == DType::boolean || is_complex(dtype))
    return std::nullopt;
  return std::visit(
      [&]<class T>(const std::vector<T>& values) -> std::optional<FillValue> {
        if constexpr (std::is_arithmetic_v<T>) {
          if (values.size() == 1) return converted(values[0], dtype);
        }
        return std::nullopt;
      },
      given->second.values);
}

FillValue default_fill(DType dtype) {
  if (!is_integer(dtype) && dtype != DType::float32 && dtype != DType::float64) return {};
  return given_fill({{"_FillValue", default_fill_attribute(dtype)}}, dtype).value();
}

FillValue fill_of(const Dataset& dataset, const Attributes& attributes, DType dtype) {
  return given_fill(attributes, dtype)
      .value_or(stored_fill(dataset, dtype).value_or(default_fill(dtype)));
}

void inherit_from_coordinate(const Dataset& dataset, Attributes& attributes) {
  if (!dataset.shape || dataset.shape->empty() || dataset.shape->back() != 2 ||
      (attributes.contains("units") && attributes.contains("calendar")))
    return;
  const auto own = std::filesystem::path(path_of(dataset.id));
  const Handle group(H5Gopen2(dataset.id, own.parent_path().c_str(), H5P_DEFAULT));
  for (const auto& name : names_in(group)) {
    const Handle other(H5Oopen(group, name.c_str(), H5P_DEFAULT));
    if (!other.valid()) continue;
    const auto links = read_attributes(other, dataset.label, {"bounds", "climatology"});
    const auto names_it = [&](const auto& link) {
      return std::filesystem::path(text_of(links, link.first)).filename() == own.filename();
    };
    if (std::ranges::any_of(links, names_it))
      return attributes.merge(read_attributes(other, dataset.label, {"units", "calendar"}));
  }
}

}  // namespace headrace::io::hdf5
