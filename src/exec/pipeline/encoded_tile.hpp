// The chunks of one operand's tile, which the device encodes and puts one after another.
#pragma once

#include "exec/pipeline/context.hpp"

namespace headrace::exec {

/// The chunks of a piece, in C order.
struct EncodedPiece {
  const std::byte* on_device = nullptr;
  std::int64_t bytes = 0;
  std::vector<std::uint32_t> sizes{};
};

class EncodedTile {
 public:
  /// `tile` is the operand's buffer on the device.
  EncodedTile(const PassContext& context, std::size_t operand, Stream& stream,
              const std::byte* tile, Arena& host, Arena& device);

  /// Queues the encoding, and the download of the sizes.
  void encode(const Box& tile);
  /// Once the stream has done that. Empty if the device has failed.
  std::vector<EncodedPiece> pieces(const Box& tile) const;

 private:
  const PassContext& context_;
  std::size_t operand_;
  const plan::Encoding& encoding_;
  Stream& stream_;
  TileChunks batch_;
  std::byte* host_sizes_;
};

}  // namespace headrace::exec
