// Zarr's checksums: four little-endian bytes, after the data or, with the parameter 1, before them.
#include <isa-l/crc.h>
#include <libdeflate.h>

#include "io/codecs/framing.hpp"

namespace headrace::io {
namespace {

std::uint32_t crc32_of(Bytes data) { return libdeflate_crc32(0, data.data(), data.size()); }
std::uint32_t adler32_of(Bytes data) { return libdeflate_adler32(1, data.data(), data.size()); }

template <auto Sum>
Bytes verify_sum(const Filter& filter, Bytes input, std::span<std::byte> /*room*/) {
  if (input.size() < 4) throw InputError("it is too short to hold its checksum");
  const bool leads = filter.parameter(0) == 1;
  const auto data = input.subspan(leads ? 4 : 0, input.size() - 4);
  if (little_endian(leads ? input.first(4) : input.last(4)) != Sum(data))
    throw InputError("its checksum does not match");
  return data;
}

}  // namespace

std::uint32_t crc32c_of(Bytes data) {
  auto sum = ~0U;
  while (!data.empty()) {
    const auto part = data.first(std::min<std::size_t>(data.size(), 1 << 30));
    sum = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<std::byte*>(part.data())),
                      static_cast<int>(part.size()), sum);
    data = data.subspan(part.size());
  }
  return ~sum;
}

const Codec crc32c_codec{"crc32c", 0.1, verify_sum<crc32c_of>};
const Codec crc32_codec{"crc32", 0.1, verify_sum<crc32_of>};
const Codec adler32_codec{"adler32", 0.1, verify_sum<adler32_of>};

}  // namespace headrace::io
