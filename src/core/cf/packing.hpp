// What the attributes of the CF conventions say about how to take stored values.
#pragma once

#include <array>
#include <headrace/attribute.hpp>

#include "core/types/dtype.hpp"

namespace headrace {

/// The attributes that say what a stored number stands for.
constexpr std::array<std::string_view, 5> packing_attributes{
    "_FillValue", "_Unsigned", "add_offset", "missing_value", "scale_factor"};

/// Whether readers that follow CF compute with an attribute of this name.
bool must_be_numbers(std::string_view name);

/// What netCDF gives the floats that were never written, unless they have a `_FillValue`.
constexpr double netcdf_float_fill = 0x1.ep122;
/// What it gives any real dtype, as a `_FillValue`.
Attribute default_fill_attribute(DType dtype);
enum class Conventions : std::uint8_t { plain, netcdf };

struct Packing {
  Packing(const Attributes& attributes, DType stored, Conventions conventions = Conventions::plain);

  /// Whether decoding changes any value, or the dtype.
  bool changes_values() const;
  /// The first attribute by which the same stored value means something else in `other`, or "".
  std::string_view difference(const Packing& other) const;

  DType stored;
  DType reinterpreted;  ///< The stored dtype, with the sign that `_Unsigned` gives it.
  DType decoded;        ///< xarray's choice.
  /// After reinterpreting. Sorted, and without NaN. This type holds any 64-bit integer.
  std::vector<long double> missing;
  double scale = 1;
  double offset = 0;
  std::string units;
  std::string calendar;   ///< By `calendar_name`.
  std::string malformed;  ///< What is wrong with an attribute that cannot be applied.
};

/// Moves the attributes that no longer hold once the values are decoded to the list of the applied.
ArrayAttributes unpacked(const Attributes& attributes);

/// Whether they have the same values, among which NaN counts.
bool are_equal(const Attribute& a, const Attribute& b);

/// The attribute's one string, or else "".
std::string_view text_of(const Attributes& attributes, std::string_view name);

}  // namespace headrace
