// Single numbers that are known before a run: Python's bool, int, float and complex.
#pragma once

#include <array>
#include <complex>
#include <string>
#include <variant>

#include "core/types/dtype.hpp"

namespace headrace::ops {

/// Wide enough for every int64 and uint64, and for exact arithmetic on them.
using Integer = __int128_t;
using Scalar = std::variant<bool, Integer, double, std::complex<double>>;

/// One element of any dtype, in its first bytes.
using Item = std::array<std::byte, 16>;

/// bool, int64 (uint64 if only that holds it), float64 or complex128.
DType default_dtype(const Scalar& value);

/// False only for an integer outside the range of an integer dtype.
bool fits(const Scalar& value, DType dtype);

/// Converts as a cast does.
Item encode(const Scalar& value, DType dtype);
Scalar decode(const std::byte* item, DType dtype);

/// Of the real part.
double to_double(const Scalar& value);
std::complex<double> to_complex(const Scalar& value);
std::string to_text(const Scalar& value);

}  // namespace headrace::ops
