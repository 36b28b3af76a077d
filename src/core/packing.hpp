// What the attributes of the CF conventions say about how to take stored values.
#pragma once

#include <headrace/attribute.hpp>

namespace headrace {

struct Packing {
  Packing(const Attributes& attributes, DType stored);

  /// Whether decoding changes any value.
  bool changes_values() const;
  /// The first attribute by which the same stored value means something else in `other`, or "".
  std::string_view difference(const Packing& other) const;

  DType stored;
  DType reinterpreted;          ///< The stored dtype, with the sign that `_Unsigned` gives it.
  DType decoded;                ///< xarray's choice.
  std::vector<double> missing;  ///< After reinterpreting. Sorted, and without NaN.
  double scale = 1;
  double offset = 0;
  std::string units;
  std::string calendar;        ///< By `calendar_name`.
  std::string_view malformed;  ///< An attribute that should be one number, and is not.
};

/// The attributes that still hold once the values are decoded.
Attributes unpacked(Attributes attributes);

}  // namespace headrace
