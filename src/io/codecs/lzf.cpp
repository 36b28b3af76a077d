extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <cerrno>
#include <climits>

#include "io/codecs/codec.hpp"

namespace headrace::io {
namespace {

Bytes decode_lzf(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  const auto limited = [](std::size_t size) {
    return static_cast<unsigned>(std::min<std::size_t>(size, UINT_MAX));
  };
  errno = 0;
  // The library reads one byte before it looks at the length.
  const auto size = input.empty() ? 0
                                  : lzf_decompress(input.data(), limited(input.size()), room.data(),
                                                   limited(room.size()));
  if (size == 0 && errno == E2BIG) throw OutOfRoom();
  if (size == 0) throw InputError("its LZF stream is damaged");
  return room.first(size);
}

}  // namespace

const Codec lzf_codec{"lzf", 1.5, decode_lzf};

}  // namespace headrace::io
