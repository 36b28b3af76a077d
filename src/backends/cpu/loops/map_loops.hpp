// Elementwise loops, for loops.cpp alone.
#pragma once

#include <sleef.h>

#include "backends/cpu/target.hpp"
#include "ops/elements.hpp"
#include "ops/function.hpp"

#if defined(__AVX512F__)
#define HR_VECTOR_BYTES 64
#define HR_SLEEF_F32(name, ulp) Sleef_##name##f16_##ulp##avx512f
#define HR_SLEEF_F64(name, ulp) Sleef_##name##d8_##ulp##avx512f
#elif defined(__AVX2__)
#define HR_VECTOR_BYTES 32
#define HR_SLEEF_F32(name, ulp) Sleef_##name##f8_##ulp##avx2
#define HR_SLEEF_F64(name, ulp) Sleef_##name##d4_##ulp##avx2
#else
#define HR_VECTOR_BYTES 16
#define HR_SLEEF_F32(name, ulp) Sleef_##name##f4_##ulp
#define HR_SLEEF_F64(name, ulp) Sleef_##name##d2_##ulp
#endif

namespace headrace::ops::HR_TARGET {

/// A boolean is loaded and stored as a byte, which the compiler can vectorise.
template <class T>
using Stored = If<is_bool<T>, u8, T>;

template <class T>
HR_INLINE T load(const void* data, i64 i) {
  if constexpr (is_bool<T>) {
    return static_cast<const u8*>(data)[i] != 0;
  } else {
    return static_cast<const T*>(data)[i];
  }
}

template <class From, class To>
void cast_loop(void* __restrict out, const void* __restrict a, const void* /*b*/, const void* /*c*/,
               std::int64_t count) {
  // Before AVX-512, vectors convert floats only to and from 32 bits, which most numbers fit.
  if constexpr (HR_VECTOR_BYTES < 64 &&
                ((std::is_same_v<From, i64> && std::is_floating_point_v<To>) ||
                 (std::is_floating_point_v<From> && std::is_same_v<To, i64>))) {
    using Flags = If<sizeof(From) == 8, i64, i32>;
    Flags beyond = 0;
    for (i64 i = 0; i < count; ++i)
      beyond |=
          Flags((load<From>(a, i) > From(-0x7FFFFF00)) & (load<From>(a, i) < From(0x7FFFFF00))) ^ 1;
    if (beyond == 0) {
      for (i64 i = 0; i < count; ++i) static_cast<To*>(out)[i] = To(i32(load<From>(a, i)));
      return;
    }
  }
  for (i64 i = 0; i < count; ++i) static_cast<Stored<To>*>(out)[i] = convert<To>(load<From>(a, i));
}

template <class Row, class T>
void plain_loop(void* __restrict out, const void* __restrict a, const void* __restrict b,
                const void* __restrict c, std::int64_t count) {
  using First = If<Row::rule == Rule::choice, bool, T>;
  using Result = If<yields_bool(Row::rule), bool, If<Row::rule == Rule::part, Real<T>, T>>;
  for (i64 i = 0; i < count; ++i) {
    const T second = Row::arity > 1 ? load<T>(b, i) : T{};
    const T third = Row::arity > 2 ? load<T>(c, i) : T{};
    static_cast<Stored<Result>*>(out)[i] =
        Result(Row::template body<T>(load<First>(a, i), second, third));
  }
}

/// It gathers bits and not booleans, so that all stays in vectors of T.
template <cpu::Arithmetic Which, class T>
bool watched_loop(void* __restrict out, const void* __restrict a, const void* __restrict b,
                  std::int64_t count) {
  constexpr bool sum = Which == cpu::Arithmetic::add;
  T any = 0;
  for (i64 i = 0; i < count; ++i) {
    const T x = load<T>(a, i);
    const T y = load<T>(b, i);
    T result = 0;
    if constexpr (Which == cpu::Arithmetic::multiply && sizeof(T) > 2) {
      any |= T(__builtin_mul_overflow(x, y, &result));
    } else if constexpr (Which == cpu::Arithmetic::multiply) {
      using Wide = If<is_signed<T>, int, unsigned>;
      result = wrapping_multiply(x, y);
      any |= T(T(Wide(x) * Wide(y) >> 8 * sizeof(T)) ^ T(Wide(result) >> 8 * sizeof(T)));
    } else {
      result = sum ? wrapping_add(x, y) : wrapping_subtract(x, y);
      const T whole = sum ? result : x;
      const T part = sum ? x : result;
      any |= is_signed<T> ? T(T((whole ^ part) & (whole ^ y)) >> (8 * sizeof(T) - 1))
                          : T((whole < y ? y : whole) ^ whole);
    }
    static_cast<T*>(out)[i] = result;
  }
  return any != 0;
}

template <class Row, class T, auto Routine>
void vector_loop(void* __restrict out, const void* __restrict a, const void* __restrict b,
                 const void* /*c*/, std::int64_t count) {
  using Vector [[gnu::vector_size(HR_VECTOR_BYTES)]] = T;
  constexpr i64 lanes = HR_VECTOR_BYTES / sizeof(T);
  auto* results = static_cast<T*>(out);
  const auto* first = static_cast<const T*>(a);
  const auto* second = static_cast<const T*>(Row::arity > 1 ? b : a);
  const auto step = [&](i64 i, std::size_t bytes) {
    Vector x{};
    Vector y{};
    memcpy(&x, first + i, bytes);
    memcpy(&y, second + i, bytes);
    if constexpr (Row::arity > 1) {
      x = Routine(x, y);
    } else {
      x = Routine(x);
    }
    memcpy(results + i, &x, bytes);
  };
  i64 done = 0;
  for (; done + lanes <= count; done += lanes) step(done, HR_VECTOR_BYTES);
  if (done < count) step(done, (count - done) * sizeof(T));

  // Some routines overflow before their results do, so the C library confirms each infinity.
  const auto suspect = [&](i64 i) {
    return int(fabs(results[i]) == infinity()) & int(first[i] != 0);
  };
  int any = 0;
  for (i64 i = 0; i < count; ++i) any |= suspect(i);
  for (i64 i = 0; any != 0 && i < count; ++i) {
    if (suspect(i) != 0) results[i] = Row::template body<T>(first[i], second[i], T{});
  }
}

struct Plain {
  template <class Row, class T>
  static constexpr cpu::MapLoop loop = plain_loop<Row, T>;
};

template <auto Single, auto Double>
struct Vectorised {
  template <class Row, class T>
  static constexpr cpu::MapLoop choose() {
    if constexpr (same<T, f32>) {
      return vector_loop<Row, T, Single>;
    } else if constexpr (same<T, f64>) {
      return vector_loop<Row, T, Double>;
    } else {
      return plain_loop<Row, T>;
    }
  }
  template <class Row, class T>
  static constexpr cpu::MapLoop loop = choose<Row, T>();
};

template <class Row, class Vector>
cpu::MapLoop function_loop(DType dtype) {
  return with_element(dtype, []<class T>(T) -> cpu::MapLoop {
    constexpr char kind = is_bool<T>    ? 'b'
                          : is_int<T>   ? 'i'
                          : is_float<T> ? 'f'
                          : is_cplx<T>  ? 'c'
                                        : '-';
    if constexpr (Row::kinds.find(kind) != std::string_view::npos ||
                  (Row::kinds == "w" && same<T, u64>))
      return Vector::template loop<Row, T>;
    return nullptr;
  });
}

}  // namespace headrace::ops::HR_TARGET
