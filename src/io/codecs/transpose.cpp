#include "io/codecs/transpose.hpp"

#include <array>

// The loader would choose a clone before TSan is ready for it.
#if defined(__x86_64__) && !defined(HR_TSAN)
#define HR_VECTORISED [[gnu::target_clones("avx2", "default")]]
#else
#define HR_VECTORISED
#endif

namespace headrace::io {
namespace {

/// With a constant width the compiler turns this into vector shuffles.
template <bool Undo>
[[gnu::always_inline]] inline void move_bytes(const std::byte* __restrict from,
                                              std::byte* __restrict to, std::size_t count,
                                              std::size_t width) {
#pragma GCC ivdep
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t byte = 0; byte < width; ++byte) {
      const auto plain = i * width + byte;
      const auto grouped = byte * count + i;
      to[Undo ? plain : grouped] = from[Undo ? grouped : plain];
    }
  }
}

template <bool Undo>
[[gnu::always_inline]] inline void transpose(const std::byte* from, std::byte* to,
                                             std::size_t count, std::size_t width) {
  switch (width) {
    case 1: return move_bytes<Undo>(from, to, count, 1);
    case 2: return move_bytes<Undo>(from, to, count, 2);
    case 4: return move_bytes<Undo>(from, to, count, 4);
    case 8: return move_bytes<Undo>(from, to, count, 8);
    default: return move_bytes<Undo>(from, to, count, width);
  }
}

HR_VECTORISED void group(const std::byte* from, std::byte* to, std::size_t count,
                         std::size_t width) {
  transpose<false>(from, to, count, width);
}

HR_VECTORISED void ungroup(const std::byte* from, std::byte* to, std::size_t count,
                           std::size_t width) {
  transpose<true>(from, to, count, width);
}

/// Takes the bytes at one position of eight rows as a matrix of bits, and transposes it in place:
/// quarters swap, then the quarters of those, then single bits.
HR_VECTORISED void transpose_bits(std::byte* rows, std::size_t length) {
#pragma GCC ivdep
  for (std::size_t i = 0; i < length; ++i) {
    std::array<std::byte, 8> x{};
    for (std::size_t row = 0; row < 8; ++row) x[row] = rows[row * length + i];
    const auto swap = [&](std::size_t row, std::size_t apart, std::byte mask) {
      const auto different = (x[row] >> apart ^ x[row + apart]) & mask;
      x[row + apart] ^= different;
      x[row] ^= different << apart;
    };
    for (std::size_t pair = 0; pair < 4; ++pair) swap(pair, 4, std::byte{0x0f});
    for (std::size_t pair = 0; pair < 4; ++pair) swap(pair + (pair & 2), 2, std::byte{0x33});
    for (std::size_t pair = 0; pair < 4; ++pair) swap(2 * pair, 1, std::byte{0x55});
    for (std::size_t row = 0; row < 8; ++row) rows[row * length + i] = x[row];
  }
}

}  // namespace

void shuffle_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  group(from, to, count, width);
}

void unshuffle_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  ungroup(from, to, count, width);
}

void shuffle_bits(const std::byte* from, std::byte* to, std::byte* spare, std::size_t count,
                  std::size_t width) {
  group(from, spare, count, width);
  for (std::size_t at = 0; at < count * width; at += count) {
    group(spare + at, to + at, count / 8, 8);
    transpose_bits(to + at, count / 8);
  }
}

void unshuffle_bits(std::byte* from, std::byte* to, std::byte* spare, std::size_t count,
                    std::size_t width) {
  for (std::size_t at = 0; at < count * width; at += count) {
    transpose_bits(from + at, count / 8);
    ungroup(from + at, spare + at, count / 8, 8);
  }
  ungroup(spare, to, count, width);
}

}  // namespace headrace::io
