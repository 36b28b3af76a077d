// The total size, the size of a block, and the blocks. One that did not shrink is stored as it is.
#include <lz4.h>

#include "io/codecs/framing.hpp"

namespace headrace::io {
namespace {

constexpr std::size_t largest_block = 1 << 30;

int limited(std::size_t size) {
  return static_cast<int>(std::min<std::size_t>(size, LZ4_MAX_INPUT_SIZE));
}

Bytes decode_lz4(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  FrameReader frame(input);
  const auto result = fitted(room, frame.number(8));
  const auto block_bytes = frame.number(4);
  for (auto rest = result; !rest.empty();) {
    const auto to = rest.first(std::min<std::size_t>(block_bytes, rest.size()));
    if (to.empty()) throw InputError("its LZ4 blocks have no size");
    const auto block = frame.block();
    if (block.size() == to.size()) {
      std::ranges::copy(block, to.begin());
    } else {
      decode_lz4_block(block, to);
    }
    rest = rest.subspan(to.size());
  }
  return result;
}

Bytes encode_lz4(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  FrameWriter frame(room);
  frame.number(input.size(), 8);
  frame.number(std::min(input.size(), largest_block), 4);
  while (!input.empty()) {
    const auto plain = input.first(std::min(input.size(), largest_block));
    frame.block([&](std::span<std::byte> to) {
      if (const auto size = encode_lz4_block(plain, to); size < plain.size()) return size;
      std::ranges::copy(plain, to.begin());
      return plain.size();
    });
    input = input.subspan(plain.size());
  }
  return frame.written();
}

/// numcodecs has only a little-endian size and one block.
Bytes decode_sized_lz4(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  const auto result = fitted(room, little_endian(FrameReader(input).take(4)));
  decode_lz4_block(input.subspan(4), result);
  return result;
}

}  // namespace

void decode_lz4_block(Bytes block, std::span<std::byte> to) {
  const int size = LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()),
                                       reinterpret_cast<char*>(to.data()), limited(block.size()),
                                       limited(to.size()));
  if (size != std::ssize(to)) throw InputError("one of its LZ4 blocks is damaged");
}

std::size_t encode_lz4_block(Bytes plain, std::span<std::byte> room) {
  const int size = LZ4_compress_default(reinterpret_cast<const char*>(plain.data()),
                                        reinterpret_cast<char*>(room.data()), limited(plain.size()),
                                        limited(room.size()));
  if (size <= 0) throw OutOfRoom();
  return size;
}

const Codec lz4_codec{"lz4", 0.3, decode_lz4, 1.5, encode_lz4};
const Codec sized_lz4_codec{"lz4", 0.3, decode_sized_lz4};

}  // namespace headrace::io
