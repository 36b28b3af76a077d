#include "io/codecs/blocks.hpp"

#include <utility>

#include "io/codecs/framing.hpp"

namespace headrace::io {
namespace {

using Compression = Coding::Compression;
using Shuffle = Coding::Shuffle;

/// The most that a device takes in every format.
constexpr std::int64_t most_block_bytes = 16 * MiB;

bool has_checksum(const FilterChain& pipeline) {
  return !pipeline.filters().empty() && pipeline.filters().back().codec == &fletcher32_codec;
}

/// Deflate with no preset dictionary.
bool is_zlib_header(std::uint64_t header) {
  return (header & 0x8f20) == 0x0800 && header % 31 == 0;
}

bool list_framed(const Coding& coding, Bytes stored, Packet& packet) {
  FrameReader frame(stored);
  const auto blocked = coding.blocked_bytes();
  if (std::cmp_not_equal(frame.number(8), coding.chunk_bytes) ||
      std::min(static_cast<std::int64_t>(frame.number(4)), blocked) != coding.block_bytes)
    return false;
  for (std::int64_t at = 0; at < blocked; at += coding.block_bytes) {
    const auto bytes = std::min(coding.block_bytes, blocked - at);
    const auto block = frame.block();
    if (block.empty()) return false;
    if (coding.shuffle != Shuffle::bits && std::ssize(block) == bytes) {
      packet.add_copy(block, at);
    } else {
      packet.add_block(block, at, bytes);
    }
  }
  packet.add_copy(frame.take(coding.chunk_bytes - blocked), blocked);
  return true;
}

}  // namespace

std::optional<Coding> coding_of(const FilterChain& pipeline, DType dtype, bool swapped,
                                std::int64_t chunk_bytes) {
  Coding coding{
      .dtype = dtype, .swapped = swapped, .chunk_bytes = chunk_bytes, .block_bytes = chunk_bytes};
  auto filters = std::span(pipeline.filters());
  if (has_checksum(pipeline)) filters = filters.first(filters.size() - 1);
  if (filters.size() == 2 && filters[0].codec == &shuffle_codec &&
      filters[0].parameter(0) == item_bytes(dtype)) {
    coding.shuffle = Shuffle::bytes;
    filters = filters.subspan(1);
  }
  if (filters.size() != 1) return std::nullopt;

  const auto& filter = filters[0];
  if (filter.codec == &deflate_codec) {
    coding.compression = Compression::deflate;
  } else if (filter.codec == &zstd_codec) {
    coding.compression = Compression::zstd;
  } else if (filter.codec == &lz4_codec) {
    if (filter.parameter(0) > 0) coding.block_bytes = filter.parameter(0);
  } else if (filter.codec == &bitshuffle_codec && coding.shuffle == Shuffle::none) {
    coding.shuffle = Shuffle::bits;
    coding.block_bytes = static_cast<std::int64_t>(lz4_bitshuffle_block(filter, item_bytes(dtype)));
  } else {
    return std::nullopt;
  }
  coding.block_bytes = std::min(coding.block_bytes, coding.blocked_bytes());
  const bool suits = coding.block_bytes > 0 && coding.block_bytes <= most_block_bytes &&
                     chunk_bytes <= Packet::most_decoded_bytes;
  return suits ? std::optional(coding) : std::nullopt;
}

std::optional<Coding> output_coding_of(const FilterChain& pipeline, DType dtype,
                                       std::int64_t chunk_bytes) {
  const auto is_for_host = [](const Filter& filter) {
    return filter.codec == &fletcher32_codec ||
           (filter.codec == &deflate_codec && filter.parameter(0) > 4) ||
           (filter.codec == &zstd_codec && filter.parameter(0) > 3);
  };
  if (std::ranges::any_of(pipeline.filters(), is_for_host)) return std::nullopt;
  return coding_of(pipeline, dtype, false, chunk_bytes);
}

bool list_blocks(const FilterChain& pipeline, const Coding& coding, Bytes stored, Packet& packet) {
  if (has_checksum(pipeline)) stored = fletcher32_codec.decode({}, stored, {});
  if (coding.compression == Compression::lz4) return list_framed(coding, stored, packet);
  if (stored.size() <= 6) return false;
  if (coding.compression == Compression::deflate) {
    if (!is_zlib_header(FrameReader(stored).number(2))) return false;
    stored = stored.subspan(2, stored.size() - 6);  // An Adler-32 checksum follows.
  }
  packet.add_block(stored, 0, coding.chunk_bytes);
  return true;
}

}  // namespace headrace::io
