// Elements of less than a byte.
#include "io/codecs/codec.hpp"

namespace headrace::io {
namespace {

/// The parameter is the number of elements in a row, which starts a new byte. Single bits start at
/// the high end of a byte, as in TIFF, and fours at the low end, as in MRC.
template <unsigned Bits>
Bytes unpack_rows(const Filter& filter, Bytes input, std::span<std::byte> room) {
  constexpr std::size_t in_a_byte = 8 / Bits;
  const std::size_t length = filter.parameter(0);
  const auto row_bytes = (length + in_a_byte - 1) / in_a_byte;
  if (length == 0 || input.size() % row_bytes != 0)
    throw InputError("it ends in the middle of a row");
  const auto result = fitted(room, input.size() / row_bytes * length);
  auto to = result.begin();
  for (; !input.empty(); input = input.subspan(row_bytes)) {
    for (std::size_t i = 0; i < length; ++i) {
      const auto shift = Bits == 1 ? 7 - i % 8 : i % in_a_byte * Bits;
      *to++ = input[i / in_a_byte] >> shift & std::byte{(1U << Bits) - 1};
    }
  }
  return result;
}

/// numcodecs first says how many of the last bits are unused.
Bytes unpack_counted(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  if (input.size() < 2 || input[0] > std::byte{7}) throw InputError("its packed bits are damaged");
  const auto count = 8 * (input.size() - 1) - std::to_integer<std::size_t>(input[0]);
  fitted(room, count);
  return unpack_rows<1>({nullptr, {static_cast<unsigned>(count)}}, input.subspan(1), room);
}

}  // namespace

const Codec bit_rows_codec{"1 bit", 0.5, unpack_rows<1>};
const Codec nibble_rows_codec{"4 bits", 0.5, unpack_rows<4>};
const Codec counted_bits_codec{"packbits", 0.5, unpack_counted};

}  // namespace headrace::io
