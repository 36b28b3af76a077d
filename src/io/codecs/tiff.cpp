// TIFF's own compressions and predictors. libtiff decodes only through a file's one handle, and so
// on one thread.
#include <bit>
#include <cstring>

#include "io/codecs/framing.hpp"

namespace headrace::io {
namespace {

/// Every string of the table is somewhere in the output already, so an entry is only its place.
Bytes decode_lzw(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  constexpr unsigned clear = 256;
  constexpr unsigned end = 257;
  struct Entry {
    std::uint32_t start;
    std::uint32_t length;
  };
  if (input.size() >= 2 && input[0] == std::byte{0} && (input[1] & std::byte{1}) != std::byte{0})
    throw InputError("it has the LZW of before TIFF 6, which 'tiffcp' converts");
  room = room.first(std::min<std::size_t>(room.size(), UINT32_MAX));
  std::array<Entry, 4096> table;
  std::uint64_t bits = 0;
  unsigned held = 0;
  unsigned code_bits = 9;
  unsigned next = end + 1;
  std::uint32_t made = 0;
  Entry last{};
  for (auto from = input.begin();;) {
    for (; held < code_bits && from != input.end(); held += 8)
      bits = bits << 8 | std::to_integer<unsigned>(*from++);
    if (held < code_bits) break;  // Some writers leave out the code for the end.
    held -= code_bits;
    const unsigned code = bits >> held & ((1U << code_bits) - 1);
    if (code == end) break;
    if (code == clear) {
      code_bits = 9;
      next = end + 1;
      last = {};
      continue;
    }
    if (last.length > 0 && next < table.size()) {
      table[next++] = {last.start, last.length + 1};
      if (next + 1 == 1U << code_bits && code_bits < 12) ++code_bits;
    }
    if (code >= next) throw InputError("its LZW stream is damaged");
    last = {made, code < clear ? 1 : table[code].length};
    auto* to = fitted(room.subspan(made), last.length).data();
    if (code < clear) {
      *to = static_cast<std::byte>(code);
    } else {
      // The newest entry ends with the first byte of its own copy.
      const auto* string = &room[table[code].start];
      if (last.length <= 16 && room.size() - made >= 16) {
        std::memmove(to, string, 16);
      } else {
        std::memcpy(to, string, last.length - 1);
      }
      to[last.length - 1] = string[last.length - 1];
    }
    made += last.length;
  }
  return room.first(made);
}

Bytes decode_runs(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  std::size_t made = 0;
  while (input.size() > 1) {
    const auto header = std::to_integer<std::size_t>(input[0]);
    const auto taken = FrameReader(input.subspan(1))
                           .take(header < 128    ? header + 1
                                 : header == 128 ? 0
                                                 : 1);
    const auto to = fitted(room.subspan(made), header > 128 ? 257 - header : taken.size());
    if (header > 128) {
      std::ranges::fill(to, taken[0]);
    } else {
      std::ranges::copy(taken, to.begin());
    }
    made += to.size();
    input = input.subspan(1 + taken.size());
  }
  return room.first(made);
}

/// Each number has become its difference from the one `step` before.
template <class T>
void add_up_row(Bytes row, std::byte* to, std::size_t step, bool swapped) {
  for (std::size_t first = 0; first < step; ++first) {
    T sum = 0;
    for (auto at = first * sizeof(T); at < row.size(); at += step * sizeof(T)) {
      std::array<std::byte, sizeof(T)> bytes{};
      std::memcpy(bytes.data(), &row[at], sizeof(T));
      if (swapped) std::ranges::reverse(bytes);
      sum += std::bit_cast<T>(bytes);
      std::memcpy(to + at, &sum, sizeof(T));
    }
  }
}

/// A row of floats has become planes of bytes, the highest first, and then their differences.
void add_up_planes(Bytes row, std::byte* to, std::size_t step, std::size_t item) {
  const auto count = row.size() / item;
  for (std::size_t first = 0; first < step; ++first) {
    unsigned sum = 0;
    for (std::size_t plane = 0; plane < item; ++plane) {
      const auto place = std::endian::native == std::endian::little ? item - 1 - plane : plane;
      for (auto i = first; i < count; i += step) {
        sum += std::to_integer<unsigned>(row[plane * count + i]);
        to[i * item + place] = static_cast<std::byte>(sum);
      }
    }
  }
}

/// The parameters are the predictor's number, the size of a sample, the samples in a pixel, the
/// pixels in a row, and whether the samples are swapped. The result never is.
Bytes decode_predicted(const Filter& filter, Bytes input, std::span<std::byte> room) {
  const std::size_t item = filter.parameter(1);
  const std::size_t step = filter.parameter(2) & 0xffff;
  const auto row_bytes = item * step * filter.parameter(3);
  if (item > 8 || !std::has_single_bit(item) || row_bytes == 0 || input.size() % row_bytes != 0)
    throw InputError("it ends in the middle of a row");
  const auto result = fitted(room, input.size());
  constexpr std::array adders{add_up_row<std::uint8_t>, add_up_row<std::uint16_t>,
                              add_up_row<std::uint32_t>, add_up_row<std::uint64_t>};
  for (std::size_t at = 0; at < input.size(); at += row_bytes) {
    const auto row = input.subspan(at, row_bytes);
    if (filter.parameter(0) == 3) {
      add_up_planes(row, &result[at], step, item);
    } else {
      adders.at(std::countr_zero(item))(row, &result[at], step, filter.parameter(4) != 0);
    }
  }
  return result;
}

}  // namespace

const Codec lzw_codec{"lzw", 4.0, decode_lzw};
const Codec packed_runs_codec{"packbits", 0.5, decode_runs};
const Codec predictor_codec{"predictor", 0.4, decode_predicted};

}  // namespace headrace::io
