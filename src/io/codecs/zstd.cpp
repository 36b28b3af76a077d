#include <zstd.h>
#include <zstd_errors.h>

#include <bit>
#include <memory>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "io/codecs/codec.hpp"

namespace headrace::io {
namespace {

template <class T>
using ZstdOwned = std::unique_ptr<T, std::size_t (*)(T*)>;

int level_of(const Filter& filter) {
  return filter.parameters.empty() ? ZSTD_CLEVEL_DEFAULT : static_cast<int>(filter.parameters[0]);
}

Bytes checked(std::span<std::byte> room, std::size_t result) {
  switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return room.first(result);
    case ZSTD_error_dstSize_tooSmall: throw OutOfRoom();
    case ZSTD_error_memory_allocation: throw std::bad_alloc();
    default: fail<InputError>("its zstd frame is damaged: {}", ZSTD_getErrorName(result));
  }
}

Bytes decode_zstd(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  thread_local const ZstdOwned<ZSTD_DCtx> decoder(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!decoder) throw std::bad_alloc();
  if (input.empty()) throw InputError("it holds no zstd frame");
  return checked(room, ZSTD_decompressDCtx(decoder.get(), room.data(), room.size(), input.data(),
                                           input.size()));
}

Bytes encode_zstd(const Filter& filter, Bytes input, std::span<std::byte> room) {
  thread_local const ZstdOwned<ZSTD_CCtx> encoder(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!encoder) throw std::bad_alloc();
  // Without a checksum, most damage would decode to wrong values.
  ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_compressionLevel, level_of(filter));
  return checked(
      room, ZSTD_compress2(encoder.get(), room.data(), room.size(), input.data(), input.size()));
}

/// A frame that lacks a checksum gets one: see RFC 8878, section 3.1.1.
Bytes adopt_zstd(std::span<std::byte> room, std::size_t size, Bytes decoded) {
  constexpr std::size_t descriptor = 4;
  constexpr std::byte has_checksum{0x04};
  if (decoded.empty() || ZSTD_findFrameCompressedSize(room.data(), size) != size ||
      ZSTD_getFrameContentSize(room.data(), size) != decoded.size())
    return {};
  if ((room[descriptor] & has_checksum) != std::byte{}) return room.first(size);
  if (room.size() < size + 4) return {};
  room[descriptor] |= has_checksum;
  const auto sum = xxh64_of(decoded);
  for (std::size_t i = 0; i < 4; ++i) room[size + i] = static_cast<std::byte>(sum >> 8 * i);
  return room.first(size + 4);
}

/// At high levels there are two tables, each with up to two 4-byte entries for a byte of window.
std::size_t zstd_encoder_bytes(const Filter& filter, std::size_t chunk_bytes) {
  return (2 << 20) + (level_of(filter) <= 3 ? 0 : 16 * std::bit_ceil(chunk_bytes));
}

}  // namespace

const Codec zstd_codec{"zstd",  0.8,       decode_zstd, 4.0, encode_zstd, zstd_encoder_bytes,
                       nullptr, adopt_zstd};

}  // namespace headrace::io
