// Bits are shuffled in blocks of a multiple of eight elements, and up to seven last elements are
// stored as they are. With compression, the chunk starts with its size and that of a block, and
// each block is compressed by itself.
#include "io/codecs/framing.hpp"
#include "io/codecs/transpose.hpp"

namespace headrace::io {
namespace {

enum Parameter : std::uint8_t { element_size = 2, block_elements = 3, compression = 4 };
enum BlockMethod : std::uint8_t { uncompressed = 0, with_lz4 = 2, with_zstd = 3 };

std::size_t usual_block_bytes(std::size_t width) {
  return width * std::max<std::size_t>(128, 8192 / width / 8 * 8);
}

/// How a chunk is cut up.
struct Blocks {
  /// A `block_bytes` of 0 stands for the default.
  Blocks(const Filter& filter, std::size_t chunk_bytes, std::size_t block_bytes)
      : width(filter.parameter(element_size)) {
    if (width == 0 || chunk_bytes % width != 0 || block_bytes % (8 * width) != 0) {
      throw InputError("its bitshuffle sizes do not suit its elements");
    }
    shuffled = chunk_bytes - chunk_bytes % (8 * width);
    if (block_bytes == 0) block_bytes = usual_block_bytes(width);
    bytes = std::min(block_bytes, shuffled);
  }

  /// Calls `visit(offset, block, spare)` with two buffers of each block's size.
  template <class Visit>
  void each(Visit visit) const {
    thread_local std::vector<std::byte> buffers;
    buffers.resize(2 * bytes);
    for (std::size_t at = 0; at < shuffled; at += bytes) {
      visit(at, std::span(buffers).first(std::min(bytes, shuffled - at)), buffers.data() + bytes);
    }
  }

  std::size_t width;
  std::size_t shuffled = 0;  ///< The bytes of all blocks.
  std::size_t bytes = 0;     ///< Of each block but the last.
};

void decode_block(unsigned method, FrameReader& frame, std::span<std::byte> to) {
  if (method == uncompressed) {
    std::ranges::copy(frame.take(to.size()), to.begin());
  } else if (method == with_lz4) {
    decode_lz4_block(frame.block(), to);
  } else if (method != with_zstd) {
    throw InputError("its bitshuffle filter names an unknown compression");
  } else if (zstd_codec.decode({}, frame.block(), to).size() != to.size()) {
    throw InputError("one of its zstd blocks is too short");
  }
}

Bytes decode_bitshuffle(const Filter& filter, Bytes input, std::span<std::byte> room) {
  const auto method = filter.parameter(compression);
  FrameReader frame(input);
  const auto result = fitted(room, method == uncompressed ? input.size() : frame.number(8));
  const Blocks blocks(filter, result.size(),
                      method == uncompressed ? std::size_t{filter.parameter(block_elements)} *
                                                   filter.parameter(element_size)
                                             : frame.number(4));
  blocks.each([&](std::size_t at, std::span<std::byte> block, std::byte* spare) {
    decode_block(method, frame, block);
    unshuffle_bits(block.data(), &result[at], spare, block.size() / blocks.width, blocks.width);
  });
  const auto rest = result.subspan(blocks.shuffled);
  std::ranges::copy(frame.take(rest.size()), rest.begin());
  return result;
}

Bytes encode_bitshuffle(const Filter& filter, Bytes input, std::span<std::byte> room) {
  if (filter.parameter(compression) != with_lz4) throw Error("bitshuffle is written only with LZ4");
  const Blocks blocks(filter, input.size(), 0);
  FrameWriter frame(room);
  frame.number(input.size(), 8);
  frame.number(blocks.bytes, 4);
  blocks.each([&](std::size_t at, std::span<std::byte> block, std::byte* spare) {
    shuffle_bits(&input[at], block.data(), spare, block.size() / blocks.width, blocks.width);
    frame.block([&](std::span<std::byte> to) { return encode_lz4_block(block, to); });
  });
  frame.copy(input.subspan(blocks.shuffled));
  return frame.written();
}

}  // namespace

std::size_t lz4_bitshuffle_block(const Filter& filter, std::size_t width) {
  const auto elements = filter.parameter(block_elements);
  if (filter.parameter(compression) != with_lz4 || filter.parameter(element_size) != width ||
      elements % 8 != 0)
    return 0;
  return elements == 0 ? usual_block_bytes(width) : elements * width;
}

const Codec bitshuffle_codec{"bitshuffle", 0.5, decode_bitshuffle, 1.5, encode_bitshuffle};

}  // namespace headrace::io
