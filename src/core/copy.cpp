#include "core/copy.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace headrace {
namespace {

/// The source's strides count units of `Unit` bytes.
template <std::int64_t Bytes, std::int64_t Unit>
void copy_row(const std::byte* from, std::byte* to, Stride row) {
  if (row.from * Unit == Bytes && row.to == 1 && row.count * Bytes >= 64) {
    std::memcpy(to, from, row.count * Bytes);
  } else if (row.from == 0 && row.to == 1) {
    std::array<std::byte, Bytes> item{};
    std::memcpy(item.data(), from, Bytes);
    for (std::int64_t i = 0; i < row.count; ++i) std::memcpy(to + i * Bytes, item.data(), Bytes);
  } else {
    for (std::int64_t i = 0; i < row.count; ++i) {
      std::memcpy(to + i * row.to * Bytes, from + i * row.from * Unit, Bytes);
    }
  }
}

template <std::int64_t Bytes, bool FromBytes>
void copy_items(const std::byte* from, std::byte* to, std::span<const Stride> loops) {
  constexpr std::int64_t unit = FromBytes ? 1 : Bytes;
  const Stride outer = loops.front();
  if (loops.size() == 1) return copy_row<Bytes, unit>(from, to, outer);
  for (std::int64_t i = 0; i < outer.count; ++i) {
    const auto* source = from + i * outer.from * unit;
    auto* target = to + i * outer.to * Bytes;
    if (loops.size() == 2) {
      copy_row<Bytes, unit>(source, target, loops[1]);
    } else {
      copy_items<Bytes, FromBytes>(source, target, loops.subspan(1));
    }
  }
}

template <bool FromBytes>
void copy(const std::byte* from, std::byte* to, std::span<const Stride> loops,
          std::int64_t item_bytes) {
  switch (item_bytes) {
    case 1: return copy_items<1, FromBytes>(from, to, loops);
    case 2: return copy_items<2, FromBytes>(from, to, loops);
    case 4: return copy_items<4, FromBytes>(from, to, loops);
    case 8: return copy_items<8, FromBytes>(from, to, loops);
    default: return copy_items<16, FromBytes>(from, to, loops);
  }
}

}  // namespace

std::vector<Stride> simplify(std::vector<Stride> loops) {
  std::erase_if(loops, [](const Stride& loop) { return loop.count == 1; });
  std::ranges::sort(loops, [](const Stride& a, const Stride& b) {
    return std::pair(a.from, a.to) > std::pair(b.from, b.to);
  });
  std::vector<Stride> merged;
  for (const auto& loop : loops) {
    if (!merged.empty() && merged.back().from == loop.from * loop.count &&
        merged.back().to == loop.to * loop.count) {
      merged.back() = {merged.back().count * loop.count, loop.from, loop.to};
    } else {
      merged.push_back(loop);
    }
  }
  if (merged.empty()) merged.push_back({1, 1, 1});
  return merged;
}

void copy_strided(const std::byte* from, std::byte* to, std::span<const Stride> loops,
                  std::int64_t item_bytes) {
  copy<false>(from, to, loops, item_bytes);
}

void copy_from_bytes(const std::byte* from, std::byte* to, std::span<const Stride> loops,
                     std::int64_t item_bytes) {
  copy<true>(from, to, loops, item_bytes);
}

}  // namespace headrace
