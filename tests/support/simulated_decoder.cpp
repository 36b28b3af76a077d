#include "support/simulated_decoder.hpp"

#include <doctest/doctest.h>
#include <lz4.h>

#include <cstring>

#include "core/types/dtype.hpp"
#include "io/codecs/framing.hpp"
#include "io/codecs/transpose.hpp"
#include "support/codec_kernels.hpp"

namespace headrace::test {
namespace {

template <class Entry>
std::span<const Entry> entries(const std::byte* packet, PacketHead::Table table) {
  return {reinterpret_cast<const Entry*>(packet + table.at), table.count};
}

void decompress(const Coding& coding, io::Bytes stored, std::span<std::byte> to) {
  if (coding.compression == Coding::Compression::lz4) {
    if (!is_sound_lz4(stored, to.size())) throw InputError("refused");
    // Past that check, no damage is noticed.
    return void(LZ4_decompress_safe(reinterpret_cast<const char*>(stored.data()),
                                    reinterpret_cast<char*>(to.data()),
                                    static_cast<int>(stored.size()), static_cast<int>(to.size())));
  }
  // A zlib stream's checksum follows the block.
  if (coding.compression == Coding::Compression::zstd
          ? io::zstd_codec.decode({}, stored, to).size() != to.size()
          : !inflate_as_gpu({stored.data(), stored.size() + 4}, to))
    throw InputError("refused");
}

void restore(const Coding& coding, std::span<std::byte> chunk) {
  const auto item = width(coding.dtype);
  std::vector<std::byte> from(chunk.begin(), chunk.end());
  std::vector<std::byte> spare(chunk.size());
  if (coding.shuffle == Coding::Shuffle::bytes)
    io::unshuffle_bytes(from.data(), chunk.data(), coding.chunk_bytes / item, item);
  for (std::int64_t at = 0; coding.shuffle == Coding::Shuffle::bits && at < coding.blocked_bytes();
       at += coding.block_bytes) {
    const auto count = std::min(coding.block_bytes, coding.blocked_bytes() - at) / item;
    io::unshuffle_bits(&from[at], &chunk[at], spare.data(), count, item);
  }
  const auto word = width(real_dtype(coding.dtype));
  for (auto at = chunk.begin(); coding.swapped && at != chunk.end(); at += word)
    std::reverse(at, at + word);
  if (coding.dtype != DType::boolean) return;
  for (auto& byte : chunk) byte = static_cast<std::byte>(byte != std::byte{});
}

}  // namespace

void SimulatedDecoder::decode(const exec::Batch& batch) const {
  const auto& coding = decoding_.coding;
  const auto item = width(coding.dtype);
  CHECK(batch.count <= decoding_.packets);
  bool sound = true;
  std::int64_t blocks = 0;
  for (std::int64_t number = 0; number < batch.count; ++number) {
    const auto* packet = batch.packets + number * decoding_.packet_bytes();
    const auto& head = *reinterpret_cast<const PacketHead*>(packet);
    sound = sound && head.first_block == std::exchange(blocks, blocks + head.blocks.count);
    std::vector<std::byte> chunks(decoding_.packet_chunks * coding.chunk_pitch());
    try {
      for (const auto& block : entries<PacketBlock>(packet, head.blocks))
        decompress(coding, {packet + block.from, block.stored_bytes},
                   {&chunks[block.to], block.bytes});
    } catch (const InputError&) {
      sound = false;
    }
    for (const auto& copy : entries<PacketBlock>(packet, head.copies))
      std::memcpy(&chunks[copy.to], packet + copy.from, copy.bytes);
    for (std::int64_t at = 0; at < std::ssize(chunks); at += coding.chunk_pitch())
      restore(coding, std::span(chunks).subspan(at, coding.chunk_bytes));

    for (const auto& part : entries<PacketPart>(packet, head.parts)) {
      std::vector<Stride> loops;
      for (const auto& loop : part.loops) {
        if (loop.count > 0) loops.insert(loops.begin(), {loop.count, loop.from, loop.to});
      }
      copy_strided(&chunks[part.chunk * coding.chunk_pitch() + part.from * item],
                   batch.tile + (std::int64_t{head.to} + part.to) * item, loops, item);
    }
  }
  *batch.verdict = static_cast<std::byte>(!sound || blocks != batch.blocks);
}

}  // namespace headrace::test
