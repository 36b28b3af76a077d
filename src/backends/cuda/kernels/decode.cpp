#include "backends/cuda/kernels/decode.hpp"

#include <array>

#include "backends/cuda/kernels/decode_source.hpp"
#include "backends/cuda/runtime/nvcomp.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::cuda {
namespace {

constexpr int decoder_threads = 256;
constexpr std::int64_t elements_per_thread = 16;
constexpr std::int64_t table_columns = 6;

std::int64_t most_blocks(const plan::Decoding& decoding) {
  return decoding.chunks() * decoding.coding.blocks();
}

// The workspace holds the decompressed chunks, the columns of the table, and nvCOMP's own memory.
std::int64_t chunks_bytes(const plan::Decoding& decoding) {
  return round_up(decoding.chunks() * decoding.coding.chunk_pitch(), graph::buffer_alignment);
}
std::int64_t column_bytes(const plan::Decoding& decoding) {
  return round_up(8 * most_blocks(decoding), graph::buffer_alignment);
}

template <class T>
std::int64_t word_of(T* address) {
  return reinterpret_cast<std::intptr_t>(address);
}

}  // namespace

std::int64_t workspace_bytes(const plan::Decoding& decoding) {
  return chunks_bytes(decoding) + table_columns * column_bytes(decoding) +
         decompression_bytes(decoding.coding, most_blocks(decoding));
}

Decoder::Decoder(const plan::Decoding& decoding, Modules& modules)
    : context_(modules.context()),
      decoding_(decoding),
      unpack_(modules.function(decoder_source(decoding.coding), "unpack")),
      place_(modules.function(decoder_source(decoding.coding), "place")) {}

void Decoder::decode(CUstream stream, const exec::Batch& batch) const {
  const auto& coding = decoding_.coding;
  const auto column = [&](int number) {
    return batch.workspace + chunks_bytes(decoding_) + number * column_bytes(decoding_);
  };
  const BlockTable table{
      reinterpret_cast<const void**>(column(0)), reinterpret_cast<std::size_t*>(column(1)),
      reinterpret_cast<void**>(column(2)),       reinterpret_cast<std::size_t*>(column(3)),
      reinterpret_cast<std::size_t*>(column(4)), reinterpret_cast<int*>(column(5))};
  const auto elements = coding.chunk_bytes / width(coding.dtype);
  std::array words{word_of(batch.packets),
                   decoding_.packet_bytes(),
                   word_of(batch.workspace),
                   decoding_.packet_chunks,
                   coding.chunk_pitch(),
                   elements,
                   coding.block_bytes / width(coding.dtype),
                   word_of(batch.tile),
                   word_of(batch.verdict),
                   word_of(table.from),
                   word_of(table.stored_bytes),
                   word_of(table.to),
                   word_of(table.bytes),
                   word_of(table.bytes_made),
                   word_of(table.statuses)};
  const auto start = [&](CUfunction function, std::int64_t across, std::int64_t down) {
    void* arguments = words.data();
    context_.call("launch a kernel", &Driver::cuLaunchKernel, function, across, down, batch.count,
                  decoder_threads, 1, 1, 0, stream, &arguments, nullptr);
  };
  start(unpack_, 8, 1);
  if (batch.blocks > 0) {
    decompress(context_, stream, coding, table, batch.blocks,
               {column(table_columns), batch.workspace + decoding_.workspace_bytes});
  }
  start(place_, ceil_div(elements, decoder_threads * elements_per_thread),
        std::min<std::int64_t>(decoding_.packet_chunks, 1024));
}

}  // namespace headrace::cuda
