// The framing that the LZ4 and bitshuffle filters share: big-endian sizes before blocks of bytes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "io/codecs/codec.hpp"

namespace headrace::io {

/// Of up to eight bytes.
inline std::uint64_t little_endian(Bytes bytes) {
  std::uint64_t value = 0;
  for (auto i = bytes.size(); i-- > 0;)
    value = value << 8 | std::to_integer<std::uint64_t>(bytes[i]);
  return value;
}

/// Reads a chunk from the front, and never past its end.
class FrameReader {
 public:
  explicit FrameReader(Bytes input) : rest_(input) {}

  Bytes take(std::uint64_t count) {
    if (count > rest_.size()) throw InputError("it ends in the middle of a block");
    const auto taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  std::uint64_t number(std::size_t bytes) {
    std::uint64_t value = 0;
    for (const auto byte : take(bytes)) value = value << 8 | std::to_integer<std::uint64_t>(byte);
    return value;
  }

  Bytes block() { return take(number(4)); }

 private:
  Bytes rest_;
};

class FrameWriter {
 public:
  explicit FrameWriter(std::span<std::byte> room) : room_(room) {}

  void number(std::uint64_t value, std::size_t bytes) {
    for (auto& byte : take(bytes)) byte = static_cast<std::byte>(value >> 8 * --bytes);
  }

  void copy(Bytes data) { std::ranges::copy(data, take(data.size()).begin()); }

  /// `fill` is given the room for a block, and returns how much of it that took.
  template <class Fill>
  void block(Fill fill) {
    FrameWriter size(take(4));
    size.number(take(fill(room_.subspan(used_))).size(), 4);
  }

  Bytes written() const { return room_.first(used_); }

 private:
  std::span<std::byte> take(std::size_t count) {
    const auto taken = fitted(room_.subspan(used_), count);
    used_ += count;
    return taken;
  }

  std::span<std::byte> room_;
  std::size_t used_ = 0;
};

std::uint32_t crc32c_of(Bytes data);

/// One LZ4 block, which must fill `to` exactly.
void decode_lz4_block(Bytes block, std::span<std::byte> to);
std::size_t encode_lz4_block(Bytes plain, std::span<std::byte> room);

/// The size of a bitshuffle filter's blocks. 0 unless it has LZ4, and elements of this width.
std::size_t lz4_bitshuffle_block(const Filter& filter, std::size_t width);

}  // namespace headrace::io
