// Groups the first bytes of all elements, then the second bytes, and so on.
#include <algorithm>

#include "core/errors.hpp"
#include "storage/codecs/codec.hpp"

namespace headrace::storage {
namespace {

/// With a constant `Width` the compiler turns this into vector shuffles; 0 means any width.
template <bool Undo, std::size_t Width>
void transpose(const std::byte* __restrict from, std::byte* __restrict to, std::size_t count,
               std::size_t any_width) {
  const auto width = Width == 0 ? any_width : Width;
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
Bytes shuffle(const Filter& filter, Bytes input, std::span<std::byte> room) {
  if (filter.parameters.empty() || filter.parameters[0] == 0) {
    throw InputError("its shuffle filter has no element size");
  }
  if (input.size() > room.size()) throw InputError("it is larger than a chunk");
  const std::size_t width = filter.parameters[0];
  const auto count = input.size() / width;
  if (width == 1) return input;
  const auto run = width == 2   ? transpose<Undo, 2>
                   : width == 4 ? transpose<Undo, 4>
                   : width == 8 ? transpose<Undo, 8>
                                : transpose<Undo, 0>;
  run(input.data(), room.data(), count, width);
  std::ranges::copy(input.subspan(count * width), room.subspan(count * width).begin());
  return room.first(input.size());
}

}  // namespace

const Codec shuffle_codec{2, "shuffle", 0.15, shuffle<true>, 0.15, shuffle<false>};

}  // namespace headrace::storage
