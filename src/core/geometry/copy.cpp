#include "core/geometry/copy.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace headrace {
namespace {

/// The source's strides count units of `Unit` bytes.
template <std::int64_t Bytes, std::int64_t Unit>
void copy_row(const std::byte* from, std::byte* to, Stride row) {
  if (row.from * Unit == Bytes && row.to == 1 && row.count * Bytes >= 64) {
    std::memcpy(to, from, row.count * Bytes);
  } else if (row.from * Unit == -Bytes && row.to == 1) {
    for (std::int64_t i = 0; i < row.count; ++i)
      std::memcpy(to + i * Bytes, from - i * Bytes, Bytes);
  } else if (row.from == 0 && row.to == 1) {
    std::array<std::byte, Bytes> item{};
    std::memcpy(item.data(), from, Bytes);
    for (std::int64_t i = 0; i < row.count; ++i) std::memcpy(to + i * Bytes, item.data(), Bytes);
  } else {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < row.count; ++i) {
      std::memcpy(to + i * row.to * Bytes, from + i * row.from * Unit, Bytes);
    }
  }
}

/// Transposes a square whose rows are one vector of 16 bytes, by interleaving its halves over and
/// over.
template <class T, std::size_t... I>
void turn_square(const std::byte* from, std::int64_t from_pitch, std::byte* to,
                 std::int64_t to_pitch, std::index_sequence<I...> /*lanes*/) {
  constexpr std::size_t n = sizeof...(I);
  using Vector [[gnu::vector_size(16)]] = T;
  Vector rows[n];  // NOLINT(modernize-avoid-c-arrays): a template's argument would lose the size.
  (std::memcpy(&rows[I], from + std::int64_t{I} * from_pitch, 16), ...);
#pragma GCC unroll 4
  for (auto left = n; left > 1; left /= 2) {
    const Vector old[n] = {rows[I]...};  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 8
    for (std::size_t k = 0; k < n / 2; ++k) {
      rows[2 * k] = __builtin_shufflevector(old[k], old[k + n / 2], (I / 2 + I % 2 * n)...);
      rows[2 * k + 1] =
          __builtin_shufflevector(old[k], old[k + n / 2], (n / 2 + I / 2 + I % 2 * n)...);
    }
  }
  (std::memcpy(to + std::int64_t{I} * to_pitch, &rows[I], 16), ...);
}

template <std::int64_t Bytes>
using Lane =
    std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>;

/// The same for a rectangle that holds such a square. Those at its ends overlap the others.
template <std::int64_t Bytes>
void turn_rectangle(const std::byte* from, std::int64_t from_pitch, std::byte* to,
                    std::int64_t to_pitch, std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t side = 16 / Bytes;
  for (std::int64_t row = 0; row < rows; row += side) {
    for (std::int64_t column = 0; column < columns; column += side) {
      const auto i = std::min(row, rows - side);
      const auto j = std::min(column, columns - side);
      turn_square<Lane<Bytes>>(from + i * from_pitch + j * Bytes, from_pitch,
                               to + j * to_pitch + i * Bytes, to_pitch,
                               std::make_index_sequence<side>());
    }
  }
}

/// The same for a square whose rows are a cache line.
template <std::int64_t Bytes>
void turn_lines(const std::byte* from, std::int64_t from_pitch, std::byte* to,
                std::int64_t to_pitch) {
  constexpr std::int64_t side = 64 / Bytes;
  std::array<std::byte, side * 64> turned;
  turn_rectangle<Bytes>(from, from_pitch, turned.data(), 64, side, side);
  for (std::int64_t j = 0; j < side; ++j) std::memcpy(to + j * to_pitch, &turned[j * 64], 64);
}

/// `reading` is adjacent in the source and `writing` in the destination. Squares of a cache line's
/// width use all of each line on both sides, and go through a buffer, since lines that lie a power
/// of two apart evict each other.
template <std::int64_t Bytes, std::int64_t Unit>
void transpose(const std::byte* from, std::byte* to, Stride reading, Stride writing) {
  constexpr std::int64_t side = std::max<std::int64_t>(8, 64 / Bytes);
  const auto from_pitch = writing.from * Unit;
  const auto to_pitch = reading.to * Bytes;
  // Down a narrow band of long rows each line is on another page, where no hardware prefetches.
  const bool reads_down = reading.count <= 4 * side && from_pitch >= 4096;
  const bool writes_down = writing.count <= 4 * side && to_pitch >= 4096;
  for (std::int64_t w = 0; w < writing.count; w += side) {
    for (std::int64_t r = 0; r < reading.count; r += side) {
      const auto rows = std::min(side, writing.count - w);
      const auto columns = std::min(side, reading.count - r);
      const auto* source = from + w * from_pitch + r * Bytes;
      auto* target = to + r * to_pitch + w * Bytes;
      for (auto i = side; reads_down && i < std::min(2 * side, writing.count - w); ++i)
        __builtin_prefetch(source + i * from_pitch, 0, 2);
      for (auto j = side; writes_down && j < std::min(2 * side, reading.count - r); ++j)
        __builtin_prefetch(target + j * to_pitch, 1, 2);
      if constexpr (Bytes <= 8) {
        if (std::min(rows, columns) >= 16 / Bytes) {
          if (std::min(rows, columns) == side) {
            turn_lines<Bytes>(source, from_pitch, target, to_pitch);
          } else {
            turn_rectangle<Bytes>(source, from_pitch, target, to_pitch, rows, columns);
          }
          continue;
        }
      }
      std::array<std::array<std::array<std::byte, Bytes>, side>, side> square;
      for (std::int64_t i = 0; i < rows; ++i) {
        for (std::int64_t j = 0; j < columns; ++j)
          std::memcpy(&square[j][i], source + i * from_pitch + j * Bytes, Bytes);
      }
      for (std::int64_t j = 0; j < columns; ++j)
        std::memcpy(target + j * to_pitch, square[j].data(), rows * Bytes);
    }
  }
}

/// Runs the other loops around a transposition. False if the copy has none worth the name.
template <std::int64_t Bytes, std::int64_t Unit>
bool copy_transposed(const std::byte* from, std::byte* to, std::span<const Stride> loops) {
  constexpr std::int64_t least_side = Bytes == 4 || Bytes == 8 ? 4 : 8;
  const auto reading = std::ranges::find(loops, Bytes / Unit, &Stride::from);
  const auto writing = std::ranges::find(loops, 1, &Stride::to);
  if (reading == loops.end() || writing == loops.end() || reading == writing ||
      writing->from == 0 || std::min(reading->count, writing->count) < least_side)
    return false;
  std::int64_t count = 1;
  for (const auto& loop : loops) count *= loop.count;
  for (std::int64_t turn = 0; turn < count / reading->count / writing->count; ++turn) {
    Stride at{turn};
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
      if (&*loop == &*reading || &*loop == &*writing) continue;
      const auto index = at.count % loop->count;
      at = {at.count / loop->count, at.from + index * loop->from, at.to + index * loop->to};
    }
    transpose<Bytes, Unit>(from + at.from * Unit, to + at.to * Bytes, *reading, *writing);
  }
  return true;
}

template <std::int64_t Bytes, bool FromBytes>
void copy_items(const std::byte* from, std::byte* to, std::span<const Stride> loops) {
  constexpr std::int64_t unit = FromBytes ? 1 : Bytes;
  const Stride outer = loops.front();
  if (loops.size() == 1) return copy_row<Bytes, unit>(from, to, outer);
  if (copy_transposed<Bytes, unit>(from, to, loops)) return;
  if (const Stride inner = loops[1]; loops.size() == 2 && inner.count <= 4 && outer.count >= 16) {
    // Short rows go by columns, over as many of them as stay in the cache.
    constexpr std::int64_t band = 128;
    for (std::int64_t i = 0; i < outer.count; i += band) {
      for (std::int64_t j = 0; j < inner.count; ++j)
        copy_row<Bytes, unit>(from + (i * outer.from + j * inner.from) * unit,
                              to + (i * outer.to + j * inner.to) * Bytes,
                              {std::min(band, outer.count - i), outer.from, outer.to});
    }
    return;
  }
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

/// The innermost of these loops gives the rows.
void visit_sheets(Sheet sheet, std::span<const Stride> loops, std::int64_t item_bytes,
                  const std::function<void(const Sheet&)>& visit) {
  const Stride outer = loops.empty() ? Stride{} : loops[0];
  sheet.rows = {outer.count, outer.from * item_bytes, outer.to * item_bytes};
  if (loops.size() <= 1) return visit(sheet);
  for (std::int64_t i = 0; i < outer.count; ++i) {
    visit_sheets(sheet, loops.subspan(1), item_bytes, visit);
    sheet.from += sheet.rows.from;
    sheet.to += sheet.rows.to;
  }
}

}  // namespace

void for_each_sheet(std::span<const Stride> loops, std::int64_t item_bytes,
                    const std::function<void(const Sheet&)>& visit) {
  const bool adjacent = loops.back().from == 1 && loops.back().to == 1;
  visit_sheets({.row_bytes = (adjacent ? loops.back().count : 1) * item_bytes},
               loops.first(loops.size() - (adjacent ? 1 : 0)), item_bytes, visit);
}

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
