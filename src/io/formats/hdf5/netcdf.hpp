// What netCDF-4 makes of an HDF5 file, beyond the dimensions of scales.hpp. The lock must be held.
#pragma once

#include <array>
#include <headrace/attribute.hpp>

#include "io/chunked/output_array.hpp"
#include "io/formats/hdf5/dataset.hpp"

namespace headrace::io::hdf5 {

/// What a file's readers expect of it.
enum class Model : std::uint8_t { hdf5, netcdf, classic };

/// netCDF opens a compound type only if the file gives it a name. nc-complex has these.
constexpr std::string_view complex_type_prefix = "/_PFNC_";

/// Whether netCDF's library has written the file of this object.
bool is_netcdf_file(hid_t object);
/// Whether it holds that library to netCDF-3's data model.
bool is_classic_model(hid_t file);
/// Whether it is a variable of netCDF's, whoever wrote it.
bool is_netcdf_variable(const Dataset& dataset);

/// A variable with the name of a dimension, of which it is no coordinate, is stored under this.
std::string non_coordinate_path(const std::string& path);
/// The path of the dataset that holds a variable, and the reverse.
std::string dataset_path(hid_t file, const std::string& variable);
std::string variable_path(std::string dataset);

/// An unlimited dimension is as long as its longest variable. This looks through the file once for
/// each.
class DimensionLengths {
 public:
  std::int64_t of(const Dataset& scale);
  /// The shape of a variable, which may not have been written that far.
  Shape shape_of(const Dataset& dataset);

 private:
  std::map<std::string, std::int64_t> known_;
};

/// The `_FillValue`, if there is one that the dtype can hold.
std::optional<FillValue> given_fill(const Attributes& attributes, DType dtype);
/// What netCDF reads where nothing was written, if there is none.
FillValue default_fill(DType dtype);
/// The same for a variable in a file.
FillValue fill_of(const Dataset& dataset, const Attributes& attributes, DType dtype);

/// The bounds of a coordinate's cells have its units and its calendar, unless they give their own.
void inherit_from_coordinate(const Dataset& dataset, Attributes& attributes);

}  // namespace headrace::io::hdf5
