// Any bytes are either refused with an InputError, or decode within their room. FUZZED_CODECS names
// the codecs of one fuzzer. An input is a Header, as seeds.py writes it, and then the chunk.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "io/codecs/codec.hpp"

namespace headrace::io {
namespace {

struct Header {
  std::uint16_t codec;
  std::uint16_t room_bytes;
  std::array<std::uint32_t, 5> parameters;
};

bool lies_in(Bytes part, Bytes whole) {
  return part.empty() || (std::less_equal<>()(whole.data(), part.data()) &&
                          std::less<>()(&part.back(), whole.data() + whole.size()));
}

void decode(const Header& header, Bytes chunk) {
  const std::array codecs{FUZZED_CODECS};
  const auto& codec = *codecs[header.codec % codecs.size()];
  const Filter filter{&codec, {header.parameters.begin(), header.parameters.end()}};
  std::vector<std::byte> room(header.room_bytes);
  try {
    const auto decoded = codec.decode(filter, chunk, room);
    if (!lies_in(decoded, room) && !lies_in(decoded, chunk)) std::abort();
  } catch (const InputError&) {
    return;
  }
}

}  // namespace
}  // namespace headrace::io

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  headrace::io::Header header{};
  if (size < sizeof header) return 0;
  std::memcpy(&header, data, sizeof header);
  decode(header, std::as_bytes(std::span(data, size)).subspan(sizeof header));
  return 0;
}
