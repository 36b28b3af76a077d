// The transpositions behind the shuffle and bitshuffle filters. `from` and `to` do not overlap.
#pragma once

#include <cstddef>

namespace headrace::io {

/// Groups the first bytes of all elements, then the second bytes, and so on.
void shuffle_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width);
void unshuffle_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width);

/// Groups the lowest bits of all elements, then the next, and so on. `count` is a multiple of
/// eight, and `spare` is as large as the data.
void shuffle_bits(const std::byte* from, std::byte* to, std::byte* spare, std::size_t count,
                  std::size_t width);
/// Overwrites `from`.
void unshuffle_bits(std::byte* from, std::byte* to, std::byte* spare, std::size_t count,
                    std::size_t width);

}  // namespace headrace::io
