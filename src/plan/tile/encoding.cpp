#include "plan/tile/encoding.hpp"

#include "plan/tile/decoding.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::plan {

bool may_encode_on_device(const Flow& flow, const Pass& pass) {
  return pass.device->encoder_bytes && flow.layout->coding && flow.operand->role == Role::write &&
         pass.domain.size() <= Encoding::most_axes;
}

double device_encoding_ns(const Flow& flow, const Pass& pass, const Encoding& encoding) {
  using enum Coding::Compression;
  const auto compression = encoding.coding.compression;
  const auto pace = compression == deflate ? CodecPace{40, 0.07}
                    : compression == zstd  ? CodecPace{60, 0.1}
                                           : CodecPace{150, 0.035};
  return device_coding_ns(flow, pass, pace, encoding.tile_chunks);
}

std::optional<Encoding> encoding_of(const Layout& layout, const Pass& pass) {
  if (!layout.coding || !pass.device->encoder_bytes) return std::nullopt;
  const auto chunks_in = [&](const Grid& grid) {
    return Grid::regular(grid.largest_cell(), layout.chunks).count();
  };
  Encoding encoding{*layout.coding, layout.chunks, layout.padding, chunks_in(pass.pieces),
                    chunks_in(pass.tiles)};
  const auto bytes =
      encoding.tile_chunks <= most_packets ? pass.device->encoder_bytes(encoding) : std::nullopt;
  if (!bytes) return std::nullopt;
  encoding.workspace_bytes = round_up(*bytes, buffer_alignment);
  return encoding;
}

std::optional<Encoding> encoding_for(const Flow& flow, const Pass& pass, const Machine& machine) {
  const double startup = machine.always_decode ? 0 : decoder_startup_ns / pass.rounds;
  const double on_host =
      coded_bytes(flow, pass.pieces) * flow.layout->codec_ns_per_byte / pass.workers;
  if (!may_encode_on_device(flow, pass) || on_host < startup) return std::nullopt;
  auto encoding = encoding_of(*flow.layout, pass);
  if (!encoding || machine.always_decode) return encoding;
  // The host still encodes one piece of each tile, to compare their sizes.
  const double left =
      static_cast<double>(encoding->piece_chunks) / static_cast<double>(encoding->tile_chunks);
  if (startup + device_encoding_ns(flow, pass, *encoding) > on_host * (1 - left))
    return std::nullopt;
  return encoding;
}

}  // namespace headrace::plan
