// Makes a tile's chunks with the GPU's deflate, and the host's other codecs.
#pragma once

#include "exec/device.hpp"
#include "io/chunked/sinks.hpp"
#include "support/codec_kernels.hpp"

namespace headrace::test {

class SimulatedEncoder final : public exec::Encoder {
 public:
  explicit SimulatedEncoder(plan::Encoding encoding) : encoding_(std::move(encoding)) {}

  void encode(const exec::TileChunks& batch) const {
    using enum Coding::Compression;
    const auto& coding = encoding_.coding;
    const auto* name = coding.compression != lz4                 ? "zstd"
                       : coding.shuffle == Coding::Shuffle::bits ? "bitshuffle-lz4"
                                                                 : "lz4";
    auto filters = io::FilterChain::for_output(name, coding.dtype).filters();
    if (coding.compression == deflate) filters.pop_back();
    auto* stored = batch.stored;
    auto* size = reinterpret_cast<std::uint32_t*>(batch.sizes);
    const auto sink = io::chunk_sink({"", coding.dtype, batch.extent, encoding_.chunk,
                                      io::FilterChain(filters), encoding_.padding},
                                     [&](const Shape& /*origin*/, io::Bytes chunk) {
                                       const auto bytes =
                                           coding.compression == deflate
                                               ? deflate_as_gpu(chunk)
                                               : std::vector(chunk.begin(), chunk.end());
                                       stored = std::ranges::copy(bytes, stored).out;
                                       *size++ = bytes.size();
                                     });
    std::vector<std::byte> spare(2 * io::FilterChain::room_bytes(coding.chunk_bytes));
    sink->write(batch.extent, Box::whole(batch.extent), batch.tile, spare);
  }

 private:
  plan::Encoding encoding_;
};

}  // namespace headrace::test
