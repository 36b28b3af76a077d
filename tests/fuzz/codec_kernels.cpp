// The GPU takes nothing that libdeflate or liblz4 refuses, and stays within its buffers. What the
// GPU's encoders make of any bytes, both decode.
#include "support/codec_kernels.hpp"

#include <libdeflate.h>
#include <lz4.h>

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace headrace;
  if (size < 5) return 0;
  static auto* const decoder = libdeflate_alloc_decompressor();
  const auto* bytes = reinterpret_cast<const std::byte*>(data);

  std::vector<char> block(data[0] | data[1] % 4 << 8);
  if (test::is_sound_lz4({bytes + 2, size - 2}, block.size()) && !block.empty() &&
      LZ4_decompress_safe(reinterpret_cast<const char*>(data + 2), block.data(),
                          static_cast<int>(size - 2),
                          static_cast<int>(block.size())) != std::ssize(block))
    std::abort();

  // The input is also a raw stream. Whatever libdeflate makes of it gives its size and checksum.
  std::vector<std::byte> wanted(1 << 16);
  std::size_t made = wanted.size();
  const bool is_sound = libdeflate_deflate_decompress(decoder, data, size, wanted.data(),
                                                      wanted.size(), &made) == LIBDEFLATE_SUCCESS;
  wanted.resize(made);
  std::vector stored(bytes, bytes + size);
  const auto checksum = libdeflate_adler32(1, wanted.data(), made);
  for (int shift = 24; shift >= 0; shift -= 8)
    stored.push_back(static_cast<std::byte>(checksum >> shift));
  std::vector<std::byte> got(made);
  if (test::inflate_as_gpu(stored, got) && (!is_sound || got != wanted)) std::abort();

  const auto encoded = test::deflate_as_gpu({bytes, size});
  const auto is_input = [&] { return std::ranges::equal(got, std::span(bytes, size)); };
  got.assign(size, {});
  if (!test::inflate_as_gpu(std::span(encoded).subspan(2), got) || !is_input()) std::abort();
  got.assign(size, {});
  if (libdeflate_zlib_decompress(decoder, encoded.data(), encoded.size(), got.data(), size,
                                 nullptr) != LIBDEFLATE_SUCCESS ||
      !is_input())
    std::abort();

  const auto lz4 = test::lz4_as_gpu({bytes, size});
  got.assign(size, {});
  LZ4_decompress_safe(reinterpret_cast<const char*>(lz4.data()),
                      reinterpret_cast<char*>(got.data()), static_cast<int>(lz4.size()),
                      static_cast<int>(size));
  if (!test::is_sound_lz4(lz4, size) || !is_input()) std::abort();
  return 0;
}
