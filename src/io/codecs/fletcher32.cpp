// HDF5's checksum: Fletcher's, over big-endian 16-bit words, appended in little-endian order.
#include <algorithm>
#include <cstdint>

#include "core/errors.hpp"
#include "io/codecs/codec.hpp"

namespace headrace::io {
namespace {

/// Modulo 65535, except that only 0 gives 0.
std::uint64_t folded(std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 65535 + 1; }

std::uint32_t checksum(Bytes data) {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  const auto add = [&](std::byte first, std::byte second) {
    low += std::to_integer<std::uint64_t>(first) << 8 | std::to_integer<std::uint64_t>(second);
    high += low;
  };
  while (!data.empty()) {
    const auto block = data.first(std::min<std::size_t>(data.size(), 1 << 20));
    for (std::size_t i = 0; i + 1 < block.size(); i += 2) add(block[i], block[i + 1]);
    if (block.size() % 2 != 0) add(block.back(), {});
    low = folded(low);
    high = folded(high);
    data = data.subspan(block.size());
  }
  return static_cast<std::uint32_t>(high << 16 | low);
}

Bytes verify(const Filter& /*filter*/, Bytes input, std::span<std::byte> /*room*/) {
  if (input.size() < 4) throw InputError("it is too short to hold its checksum");
  const auto data = input.first(input.size() - 4);
  std::uint32_t stored = 0;
  for (std::size_t i = 0; i < 4; ++i)
    stored |= std::to_integer<std::uint32_t>(input[data.size() + i]) << 8 * i;
  const auto sum = checksum(data);
  const auto as_before_1_6_3 = (sum & 0x00ff00ffU) << 8 | (sum >> 8 & 0x00ff00ffU);
  if (stored != sum && stored != as_before_1_6_3)
    throw InputError("its Fletcher-32 checksum does not match");
  return data;
}

}  // namespace

const Codec fletcher32_codec{"fletcher32", 0.3, verify};

}  // namespace headrace::io
