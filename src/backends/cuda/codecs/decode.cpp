#include "backends/cuda/codecs/decode.hpp"

#include "backends/cuda/codecs/nvcomp.hpp"
#include "backends/cuda/codecs/sources.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::cuda {
namespace {

constexpr int decoder_threads = 256;
constexpr std::int64_t elements_per_thread = 16;
constexpr int inflating_threads = 128;

std::int64_t most_blocks(const plan::Decoding& decoding) {
  return decoding.chunks() * decoding.coding.blocks();
}

// The workspace holds the decompressed chunks, the columns of the table, and nvCOMP's own memory.
std::int64_t chunks_bytes(const plan::Decoding& decoding) {
  return round_up(decoding.chunks() * decoding.coding.chunk_pitch(), graph::buffer_alignment);
}

}  // namespace

std::int64_t workspace_bytes(const plan::Decoding& decoding) {
  return chunks_bytes(decoding) + BlockTable::bytes_for(most_blocks(decoding)) +
         (decoding.coding.compression == Coding::Compression::deflate
              ? 0
              : decompression_bytes(decoding.coding, most_blocks(decoding)));
}

Decoder::Decoder(const plan::Decoding& decoding, Modules& modules)
    : context_(modules.context()),
      decoding_(decoding),
      unpack_(modules.function(decoder_source(decoding.coding), "unpack")),
      place_(modules.function(decoder_source(decoding.coding), "place")) {
  if (decoding.coding.compression == Coding::Compression::deflate)
    inflate_ = modules.function(decoder_source(decoding.coding), "inflate_blocks");
}

void Decoder::decode(CUstream stream, const exec::Batch& batch) const {
  const auto& coding = decoding_.coding;
  auto* listed = batch.workspace + chunks_bytes(decoding_);
  const BlockTable table(listed, most_blocks(decoding_));
  const auto elements = coding.chunk_bytes / width(coding.dtype);
  std::vector words{word_of(batch.packets),
                    decoding_.packet_bytes(),
                    word_of(batch.workspace),
                    decoding_.packet_chunks,
                    coding.chunk_pitch(),
                    elements,
                    coding.block_bytes / width(coding.dtype),
                    word_of(batch.tile),
                    word_of(batch.verdict)};
  table.append_to(words);
  launch(context_, stream, unpack_, words, {8, 1, batch.count}, decoder_threads);
  if (batch.blocks > 0 && inflate_ != nullptr) {
    launch(context_, stream, inflate_, words, {batch.blocks, 1, 1}, inflating_threads);
  } else if (batch.blocks > 0) {
    decompress(context_, stream, coding, table, batch.blocks,
               {listed + BlockTable::bytes_for(most_blocks(decoding_)),
                batch.workspace + decoding_.workspace_bytes});
  }
  launch(context_, stream, place_, words,
         {ceil_div(elements, decoder_threads * elements_per_thread),
          std::min<std::int64_t>(decoding_.packet_chunks, 1024), batch.count},
         decoder_threads);
}

}  // namespace headrace::cuda
