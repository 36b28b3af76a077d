// Loops with the very results of a row's scalar body, which a compiler cannot put into vectors.
// They are for loops.cpp alone.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "backends/cpu/loops/window_loops.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::HR_TARGET {

/// For integers of up to 16 bits, whose quotients a float tells apart from any whole number nearby.
template <class T>
void short_quotient_loop(void* __restrict out, const void* __restrict a, const void* __restrict b,
                         const void* /*c*/, std::int64_t count) {
  for (i64 i = 0; i < count; ++i) {
    const auto divisor = i32(load<T>(b, i));  // NOLINT(bugprone-signed-char-misuse): a number.
    const i32 quotient = i32(floor(f32(load<T>(a, i)) / f32(divisor | i32(divisor == 0))));
    static_cast<T*>(out)[i] = T(divisor == 0 ? 0 : quotient);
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
