#include <algorithm>

#include "io/codecs/codec.hpp"
#include "io/codecs/transpose.hpp"

namespace headrace::io {
namespace {

/// Bytes beyond the last whole element stay as they are.
template <auto Transpose>
Bytes shuffle(const Filter& filter, Bytes input, std::span<std::byte> room) {
  const std::size_t width = filter.parameter(0);
  if (width == 0) throw InputError("its shuffle filter has no element size");
  if (width == 1) return input;
  const auto result = fitted(room, input.size());
  const auto count = input.size() / width;
  Transpose(input.data(), result.data(), count, width);
  std::ranges::copy(input.subspan(count * width), result.subspan(count * width).begin());
  return result;
}

}  // namespace

const Codec shuffle_codec{"shuffle", 0.15, shuffle<unshuffle_bytes>, 0.15, shuffle<shuffle_bytes>};

}  // namespace headrace::io
