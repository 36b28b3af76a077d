// The GPU's own deflate, inflate, and encoder and check of LZ4, as a block of one thread.
#pragma once

#include <memory>

#include "functions/portable/portable.hpp"
#include "io/codecs/chain.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::codecs {

inline void add_atomically(u64* to, u64 x) { *to += x; }
inline void raise_atomically(u32* to, u32 x) { *to = std::max(*to, x); }
inline void set_atomically(u32* to, u32 bits) { *to |= bits; }
inline u32 highest_bit(u32 x) { return 31 - std::countl_zero(x); }
inline u32 lanes_where(bool holds) { return holds ? 1 : 0; }
inline u32 lanes_with_same(u32 /*x*/) { return 1; }
inline u32 from_lane(u32 x, u32 /*lane*/) { return x; }
inline u32 reversed_bits(u32 x) {
  for (const auto& [apart, mask] : {std::pair(1, 0x55555555U), {2, 0x33333333U}, {4, 0x0f0f0f0fU}})
    x = (x & mask) << apart | (x >> apart & mask);
  return __builtin_bswap32(x);
}

#include "codegen/skeletons/zlib_format.inc"

#include "codegen/skeletons/deflate_kernel.inc"
#include "codegen/skeletons/inflate_kernel.inc"
#include "codegen/skeletons/lz4_check.inc"
#include "codegen/skeletons/lz4_kernel.inc"

}  // namespace headrace::ops::portable::codecs
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::test {

/// `stored` is what follows a zlib stream's header. Each buffer has just the size that is promised,
/// so that sanitizers see any access beyond it.
inline bool inflate_as_gpu(io::Bytes stored, std::span<std::byte> to) {
  namespace codecs = ops::portable::codecs;
  const std::vector aligned(stored.begin(), stored.end());
  return codecs::inflate(*std::make_unique<codecs::Inflater>(),
                         reinterpret_cast<const std::uint8_t*>(aligned.data()), stored.size() - 4,
                         reinterpret_cast<std::uint8_t*>(to.data()), to.size());
}

inline bool is_sound_lz4(io::Bytes stored, std::size_t bytes) {
  return ops::portable::codecs::is_sound_lz4(reinterpret_cast<const std::uint8_t*>(stored.data()),
                                             stored.size(), bytes);
}

inline std::vector<std::byte> lz4_as_gpu(io::Bytes plain) {
  namespace codecs = ops::portable::codecs;
  std::vector<std::byte> stored(plain.size() + plain.size() / 255 + 16);
  stored.resize(codecs::encode_lz4(*std::make_unique<codecs::Lz4Table>(),
                                   reinterpret_cast<const std::uint8_t*>(plain.data()),
                                   plain.size(), reinterpret_cast<std::uint8_t*>(stored.data())));
  return stored;
}

inline std::vector<std::byte> deflate_as_gpu(io::Bytes plain) {
  namespace codecs = ops::portable::codecs;
  std::vector padded(plain.size() + 8, std::byte{0xa5});
  std::ranges::copy(plain, padded.begin());
  std::vector<std::uint8_t> workspace(
      codecs::token_bytes(plain.size()) + 2 * std::min<std::size_t>(plain.size(), codecs::LINKS),
      0xa5);
  std::vector stored(io::FilterChain::room_bytes(std::ssize(plain)), std::byte{0xa5});
  stored.resize(codecs::deflate(*std::make_unique<codecs::Deflater>(),
                                reinterpret_cast<std::uint8_t*>(padded.data()), plain.size(),
                                reinterpret_cast<std::uint8_t*>(stored.data()), workspace.data()));
  return stored;
}

}  // namespace headrace::test
