// The filters of numcodecs that store one kind of number as another.
#pragma once

#include "core/types/dtype.hpp"
#include "io/codecs/codec.hpp"

namespace headrace::io {

/// The parameters of `astype_codec`, `delta_codec` and `scale_offset_codec`. The numbers are
/// integers, float32 or float64.
struct Conversion {
  NumberType decoded;
  NumberType stored;
  double scale = 1;
  double offset = 0;

  static Conversion of(const Filter& filter);
  std::vector<unsigned> parameters() const;
};

}  // namespace headrace::io
