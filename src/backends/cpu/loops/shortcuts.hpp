// Loops with the very results of a row's scalar body, which a compiler cannot put into vectors.
// They are for loops.cpp alone.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "backends/cpu/loops/window_loops.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::HR_TARGET {

/// Adding this to a double below 2**51 leaves the integer in its lowest bits.
constexpr f64 integer_shift = 0x1.8p52;

/// Before AVX-512, vectors do not convert 64 bits. The number must lie within 2**51 of 0.
template <class To, class From>
HR_INLINE To exactly(From x) {
  if constexpr (sizeof(To) < 8 || sizeof(From) < 8) {
    return To(x);
  } else if constexpr (is_float<To>) {
    return bits_as<f64>(u64(x) + bits_as<u64>(integer_shift)) - integer_shift;
  } else {
    return To(bits_as<u64>(x + integer_shift) - bits_as<u64>(integer_shift));
  }
}

/// Vectors cannot divide integers. But floats that hold both operands with a bit to spare tell
/// their quotient apart from any whole number nearby.
template <class Row, class T, bool GivesRemainder>
void division_loop(void* __restrict out, const void* __restrict a, const void* __restrict b,
                   const void* c, std::int64_t count) {
  using Float = If<sizeof(T) <= 2, f32, f64>;
  using Whole = If<sizeof(T) <= 2, i32, i64>;
  if constexpr (sizeof(T) == 8) {
    constexpr u64 least = is_signed<T> ? 1ULL << 49 : 0;
    u64 bits = 0;
    for (i64 i = 0; i < count; ++i)
      bits |= (u64(load<T>(a, i)) + least) | (u64(load<T>(b, i)) + least);
    if (bits >> 50 != 0) return plain_loop<Row, T>(out, a, b, c, count);
  }
  for (i64 i = 0; i < count; ++i) {
    const auto x = exactly<Float>(Whole(load<T>(a, i)));
    const auto y = exactly<Float>(Whole(load<T>(b, i)));
    const Float quotient = floor(x / (y == 0 ? 1 : y));
    const Float result = GivesRemainder ? x - quotient * y : quotient;
    static_cast<T*>(out)[i] = T(exactly<Whole>(y == 0 ? 0 : result));
  }
}

/// Doubles hold the squares of floats, however large or small.
inline void hypot_loop(void* __restrict out, const void* __restrict a, const void* __restrict b,
                       const void* /*c*/, std::int64_t count) {
  for (i64 i = 0; i < count; ++i) {
    const f32 x = fabs(load<f32>(a, i));
    const f32 y = fabs(load<f32>(b, i));
    const f32 size = f32(sqrt(f64(x) * x + f64(y) * y));
    static_cast<f32*>(out)[i] = (x == infinity()) | (y == infinity()) ? f32(infinity()) : size;
  }
}

#ifdef __AVX2__
// NOLINTNEXTLINE(modernize-use-using): an alias would drop the attributes.
typedef Packed<u64>::Type Words;

/// Of the lower halves.
inline Words wide_product(Words a, u32 b) {
#ifdef __AVX512F__
  return Words(_mm512_maskz_mul_epu32(0xFF, __m512i(a), _mm512_set1_epi64(b)));
#else
  return Words(_mm256_mul_epu32(__m256i(a), _mm256_set1_epi64x(b)));
#endif
}

/// As `philox`, with each of its words in the lower half of a lane. The upper halves are ignored.
inline void random_bits_loop(void* __restrict out, const void* __restrict a,
                             const void* __restrict b, const void* __restrict c,
                             std::int64_t count) {
  constexpr int together = 2;
  constexpr i64 lanes = HR_VECTOR_BYTES / sizeof(u64);
  i64 done = 0;
  for (; done + together * lanes <= count; done += together * lanes) {
    Words x[together][4];
    Words keys[together][2];
    const auto split = [&](const void* words, int i, Words* halves) {
      halves[0] = static_cast<const Words*>(words)[done / lanes + i];
      halves[1] = halves[0] >> 32;
    };
    HR_UNROLLED
    for (int i = 0; i < together; ++i) {
      split(a, i, &x[i][0]);
      split(b, i, &x[i][2]);
      split(c, i, keys[i]);
    }
    HR_UNROLLED
    for (int round = 0; round < 10; ++round) {
      HR_UNROLLED
      for (int i = 0; i < together; ++i) {
        const Words p = wide_product(x[i][0], 0xD2511F53U);
        const Words q = wide_product(x[i][2], 0xCD9E8D57U);
        x[i][0] = (q >> 32) ^ x[i][1] ^ keys[i][0];
        x[i][1] = q;
        x[i][2] = (p >> 32) ^ x[i][3] ^ keys[i][1];
        x[i][3] = p;
        keys[i][0] += 0x9E3779B9U;
        keys[i][1] += 0xBB67AE85U;
      }
    }
    for (int i = 0; i < together; ++i)
      static_cast<Words*>(out)[done / lanes + i] = x[i][1] << 32 | (x[i][0] & 0xFFFFFFFFU);
  }
  for (; done < count; ++done)
    static_cast<u64*>(out)[done] =
        philox(load<u64>(a, done), load<u64>(b, done), load<u64>(c, done)).first;
}
#endif

}  // namespace headrace::ops::HR_TARGET
// NOLINTEND(modernize-avoid-c-arrays)
