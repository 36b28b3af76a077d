#include "backends/cuda/codecs/encode.hpp"

#include "backends/cuda/codecs/nvcomp.hpp"
#include "backends/cuda/codecs/sources.hpp"

namespace headrace::cuda {
namespace {

/// As many as deflate_kernel.inc has lanes.
constexpr int encoder_threads = 256;
constexpr int lz4_threads = 32;
constexpr std::int64_t gathered_per_thread = 16;

bool deflates(const Coding& coding) { return coding.compression == Coding::Compression::deflate; }
bool needs_nvcomp(const Coding& coding) { return coding.compression == Coding::Compression::zstd; }

/// The most that a block can become.
std::int64_t block_room_of(const Coding& coding) {
  if (needs_nvcomp(coding)) return compressed_block_bytes(coding);
  return deflates(coding) ? coding.most_stored_bytes()
                          : coding.block_bytes + coding.block_bytes / 255 + 16;
}

/// Where the parts of the workspace start: the shuffled chunks, their table, the compressed blocks,
/// and the compressor's own memory.
struct EncoderLayout {
  explicit EncoderLayout(const plan::Encoding& encoding)
      : blocks(encoding.tile_chunks * encoding.coding.blocks()),
        block_room(round_up(block_room_of(encoding.coding), 16)),
        table(round_up(encoding.tile_chunks * encoding.coding.chunk_pitch(),
                       graph::buffer_alignment)),
        compressed(table + BlockTable::bytes_for(blocks)),
        temporary(compressed + round_up(blocks * block_room, graph::buffer_alignment)) {}

  std::int64_t blocks;
  std::int64_t block_room;
  std::int64_t table;
  std::int64_t compressed;
  std::int64_t temporary;
};

/// For the tokens and links of one stream: see deflate_kernel.inc.
std::int64_t deflating_bytes(const Coding& coding) {
  return round_up(std::min(5 * coding.block_bytes + 2 * KiB, 260 * KiB) +
                      std::min(2 * coding.block_bytes, 256 * KiB),
                  16);
}

}  // namespace

std::int64_t workspace_bytes(const plan::Encoding& encoding, const Context* context) {
  const EncoderLayout layout(encoding);
  const auto& coding = encoding.coding;
  if (needs_nvcomp(coding))
    return layout.temporary + compression_bytes(context, coding, layout.blocks);
  return layout.temporary + (deflates(coding) ? layout.blocks * deflating_bytes(coding) : 0);
}

Encoder::Encoder(const plan::Encoding& encoding, Modules& modules)
    : context_(modules.context()),
      encoding_(encoding),
      gather_(modules.function(encoder_source(encoding.coding), "gather")),
      measure_(modules.function(encoder_source(encoding.coding), "measure")),
      frame_(modules.function(encoder_source(encoding.coding), "frame")) {
  if (!needs_nvcomp(encoding.coding))
    compress_ = modules.function(encoder_source(encoding.coding), "compress");
}

void Encoder::encode(CUstream stream, const exec::TileChunks& batch) const {
  const auto& coding = encoding_.coding;
  const EncoderLayout layout(encoding_);
  const BlockTable table(batch.workspace + layout.table, layout.blocks);
  const auto chunks = Grid::regular(batch.extent, encoding_.chunk).count();
  const auto elements = coding.chunk_bytes / width(coding.dtype);
  std::vector words{word_of(batch.tile),
                    word_of(batch.workspace),
                    word_of(batch.workspace + layout.compressed),
                    word_of(batch.workspace + layout.temporary),
                    word_of(batch.stored),
                    word_of(batch.sizes),
                    coding.chunk_pitch(),
                    elements,
                    coding.block_bytes / width(coding.dtype),
                    coding.blocks(),
                    layout.block_room,
                    deflating_bytes(coding)};
  table.append_to(words);
  const auto padding = std::bit_cast<std::array<std::int64_t, 2>>(encoding_.padding);
  words.insert(words.end(), {padding[0], padding[1], std::ssize(batch.extent)});
  for (auto axis = batch.extent.size(); axis-- > 0;)
    words.insert(words.end(), {batch.extent[axis], encoding_.chunk[axis]});
  words.resize(words.size() + 2 * (plan::Encoding::most_axes - batch.extent.size()));

  const auto start = [&](CUfunction function, std::int64_t across, std::int64_t down = 1) {
    launch(context_, stream, function, words, {across, down, 1}, encoder_threads);
  };
  start(gather_, ceil_div(elements, encoder_threads * gathered_per_thread), chunks);
  if (compress_ != nullptr) {
    launch(context_, stream, compress_, words, {chunks * coding.blocks(), 1, 1},
           deflates(coding) ? encoder_threads : lz4_threads);
  } else {
    compress(context_, stream, coding, table, chunks * coding.blocks(),
             {batch.workspace + layout.temporary, batch.workspace + encoding_.workspace_bytes});
  }
  start(measure_, chunks);
  start(frame_, chunks);
}

}  // namespace headrace::cuda
