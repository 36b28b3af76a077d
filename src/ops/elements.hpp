// The scalar semantics, compiled for the host.
//
// They live in a namespace named by HR_TARGET. A file that is compiled for a wider instruction set
// names another, so that the linker never picks its copy of an inline function for other callers.
#pragma once

#include <cmath>
#include <cstring>
#include <headrace/types.hpp>

#ifndef HR_TARGET
#define HR_TARGET portable
#endif
#define HR_INLINE inline
#define HR_UNROLLED _Pragma("GCC unroll 16")

namespace headrace::ops::HR_TARGET {

// clang-format off
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::cbrt,
    std::ceil, std::copysign, std::cos, std::cosh, std::erf, std::erfc, std::exp, std::exp2,
    std::expm1, std::fabs, std::floor, std::fmax, std::fmin, std::fmod, std::hypot, std::log,
    std::log10, std::log1p, std::log2, std::memcpy, std::pow, std::rint, std::sin, std::sinh,
    std::sqrt, std::tan, std::tanh, std::trunc;

#include "ops/numbers.inc"
#include "ops/complex.inc"
#include "ops/math.inc"
#include "ops/random.inc"
#include "ops/edges.inc"
#include "ops/reducers.inc"
// clang-format on

/// Calls `visit` with a value of the element type of `dtype`.
template <class Visit>
auto with_element(DType dtype, Visit visit) {
  switch (dtype) {
    case DType::boolean: return visit(bool{});
    case DType::int8: return visit(i8{});
    case DType::int16: return visit(i16{});
    case DType::int32: return visit(i32{});
    case DType::int64: return visit(i64{});
    case DType::uint8: return visit(u8{});
    case DType::uint16: return visit(u16{});
    case DType::uint32: return visit(u32{});
    case DType::uint64: return visit(u64{});
    case DType::float16: return visit(f16{});
    case DType::float32: return visit(f32{});
    case DType::float64: return visit(f64{});
    case DType::complex64: return visit(c64{});
    default: return visit(c128{});
  }
}

template <class T>
constexpr DType element_dtype() {
  if constexpr (same<T, f16>) {
    return DType::float16;
  } else if constexpr (is_cplx<T>) {
    return dtype_of<std::complex<Real<T>>>();
  } else {
    return dtype_of<T>();
  }
}

}  // namespace headrace::ops::HR_TARGET
