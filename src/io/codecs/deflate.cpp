#include <libdeflate.h>

#include <memory>

#include "io/codecs/framing.hpp"

namespace headrace::io {
namespace {

template <class T>
using DeflateOwned = std::unique_ptr<T, void (*)(T*)>;

template <auto Decompress>
Bytes decode_deflate(const Filter& /*filter*/, Bytes input, std::span<std::byte> room) {
  thread_local const DeflateOwned<libdeflate_decompressor> decoder(libdeflate_alloc_decompressor(),
                                                                   libdeflate_free_decompressor);
  if (!decoder) throw std::bad_alloc();
  std::size_t used = 0;
  std::size_t made = 0;
  switch (Decompress(decoder.get(), input.data(), input.size(), room.data(), room.size(), &used,
                     &made)) {
    case LIBDEFLATE_SUCCESS: return room.first(made);
    case LIBDEFLATE_INSUFFICIENT_SPACE: throw OutOfRoom();
    default: throw InputError("its deflate stream or checksum is wrong");
  }
}

/// A file's level is one of zlib's. libdeflate's fastest comes close to the size of zlib's 4.
int effort_for(unsigned level) { return level <= 4 ? 1 : level == 5 ? 3 : static_cast<int>(level); }

template <auto Compress>
Bytes encode_deflate(const Filter& filter, Bytes input, std::span<std::byte> room) {
  thread_local DeflateOwned<libdeflate_compressor> encoder(nullptr, libdeflate_free_compressor);
  thread_local unsigned level = 0;
  if (!encoder || level != filter.parameters.at(0)) {
    level = filter.parameters.at(0);
    encoder.reset(libdeflate_alloc_compressor(effort_for(level)));
    if (!encoder) throw std::bad_alloc();
  }
  const auto made = Compress(encoder.get(), input.data(), input.size(), room.data(), room.size());
  if (made == 0) throw OutOfRoom();
  return room.first(made);
}

std::size_t deflate_encoder_bytes(const Filter& /*filter*/, std::size_t /*chunk_bytes*/) {
  return 768 << 10;
}

/// Both kinds end with a checksum, unless other bytes follow, which not every reader ignores.
Bytes adopt_zlib(std::span<std::byte> room, std::size_t size, Bytes decoded) {
  const Bytes stream = room.first(size);
  const auto sum = FrameReader(stream.last(4)).number(4);
  return sum == libdeflate_adler32(1, decoded.data(), decoded.size()) ? stream : Bytes();
}

Bytes adopt_gzip(std::span<std::byte> room, std::size_t size, Bytes decoded) {
  const Bytes stream = room.first(size);
  const auto sum = little_endian(stream.last(8).first(4));
  return sum == libdeflate_crc32(0, decoded.data(), decoded.size()) ? stream : Bytes();
}

}  // namespace

// HDF5's gzip is a zlib stream, and Zarr's is what the program gzip writes.
const Codec deflate_codec{"gzip",
                          2.0,
                          decode_deflate<libdeflate_zlib_decompress_ex>,
                          12.0,
                          encode_deflate<libdeflate_zlib_compress>,
                          deflate_encoder_bytes,
                          nullptr,
                          adopt_zlib};
const Codec gzip_file_codec{"gzip",
                            2.0,
                            decode_deflate<libdeflate_gzip_decompress_ex>,
                            12.0,
                            encode_deflate<libdeflate_gzip_compress>,
                            deflate_encoder_bytes,
                            nullptr,
                            adopt_gzip};

}  // namespace headrace::io
