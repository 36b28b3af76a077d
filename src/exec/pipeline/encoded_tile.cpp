#include "exec/pipeline/encoded_tile.hpp"

#include <numeric>

namespace headrace::exec {

EncodedTile::EncodedTile(const PassContext& context, std::size_t operand, Stream& stream,
                         const std::byte* tile, Arena& host, Arena& device)
    : context_(context),
      operand_(operand),
      encoding_(context.pass.operands[operand].encoding.value()),
      stream_(stream),
      batch_{tile,
             {},
             device.take(encoding_.stored_bytes(encoding_.tile_chunks)),
             device.take(encoding_.sizes_bytes()),
             device.take(encoding_.workspace_bytes)},
      host_sizes_(host.take(encoding_.sizes_bytes())) {}

void EncodedTile::encode(const Box& tile) {
  batch_.extent = tile.extent;
  stream_.encode(*context_.prepared.encoders[operand_], batch_);
  stream_.download(host_sizes_, batch_.sizes,
                   4 * Grid::regular(tile.extent, encoding_.chunk).count());
}

std::vector<EncodedPiece> EncodedTile::pieces(const Box& tile) const {
  std::vector<EncodedPiece> all;
  const auto* size = reinterpret_cast<const std::uint32_t*>(host_sizes_);
  const auto* on_device = batch_.stored;
  for (const auto& piece : context_.pieces.cells_in(tile)) {
    const std::span sizes(size, Grid::regular(piece.extent, encoding_.chunk).count());
    if (std::ranges::count(sizes, 0) > 0) return {};
    const auto bytes = std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0});
    all.push_back({on_device, bytes, {sizes.begin(), sizes.end()}});
    size += sizes.size();
    on_device += bytes;
  }
  return all;
}

}  // namespace headrace::exec
