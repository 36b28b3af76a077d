#include <blosc.h>

#include <climits>

#include "io/codecs/codec.hpp"

namespace headrace::io {
namespace {

Bytes decode_blosc(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  // The decoder trusts the stored size in the header, so that is checked first.
  std::size_t size = 0;
  std::size_t stored = 0;
  std::size_t block = 0;
  if (input.size() >= BLOSC_MIN_HEADER_LENGTH)
    blosc_cbuffer_sizes(input.data(), &size, &stored, &block);
  if (stored > input.size() || blosc_cbuffer_validate(input.data(), stored, &size) != 0) {
    throw InputError("its Blosc header is damaged");
  }
  const auto result = fitted(room, size);
  if (blosc_decompress_ctx(input.data(), result.data(), result.size(), 1) != std::ssize(result)) {
    throw InputError("one of its Blosc blocks is damaged");
  }
  return result;
}

/// With LZ4. The parameters are the size of an element and the kind of shuffle.
Bytes encode_blosc(const Filter& filter, Bytes input, std::span<std::byte> room) {
  const int size = blosc_compress_ctx(
      5, static_cast<int>(filter.parameter(1)), filter.parameter(0), input.size(), input.data(),
      room.data(), std::min<std::size_t>(room.size(), INT_MAX), BLOSC_LZ4_COMPNAME, 0, 1);
  if (size <= 0) throw OutOfRoom();
  return room.first(size);
}

}  // namespace

const Codec blosc_codec{"blosc", 0.5, decode_blosc};
const Codec blosc_lz4_codec{"blosc", 0.5, decode_blosc, 1.5, encode_blosc};

}  // namespace headrace::io
