#include "plan/tile/decoding.hpp"

#include "plan/tile/memory.hpp"

namespace headrace::plan {
namespace {

using Compression = Coding::Compression;

CodecPace pace_of(const Coding& coding) {
  switch (coding.compression) {
    case Compression::deflate: return {14, 0.02};
    case Compression::zstd: return {16, 0.01};
    default: return {10, 0.005};
  }
}

}  // namespace

bool may_decode_on_device(const Flow& flow, const Pass& pass, const Machine& machine) {
  const auto& coding = flow.layout->coding;
  return pass.device->decoder_bytes && coding && flow.operand->role == Role::read &&
         (machine.trust_input || coding->compression != Compression::zstd);
}

std::int64_t pieces_to_code_at_once(const Flow& flow, const Grid& pieces) {
  const auto& coding = flow.layout->coding.value();
  // Deflate has a whole block of threads for each.
  const auto blocks = blocks_at_once / (coding.compression == Compression::deflate ? 4 : 1);
  const auto bytes = std::max(least_bytes_at_once, blocks * coding.block_bytes);
  return std::min(most_packets,
                  ceil_div(bytes, chunks_in_a_piece(flow, pieces) * coding.chunk_bytes));
}

double device_decoding_ns(const Flow& flow, const Pass& pass, const Decoding& decoding) {
  return device_coding_ns(flow, pass, pace_of(decoding.coding), decoding.chunks());
}

double device_coding_ns(const Flow& flow, const Pass& pass, CodecPace pace,
                        std::int64_t tile_chunks) {
  const auto& coding = flow.layout->coding.value();
  const auto chunks = chunks_handled(flow, pass.pieces);
  // Half of the slots are being filled at any time.
  const auto in_flight =
      std::min(chunks, static_cast<double>(tile_chunks * ceil_div(pass.slots, 2))) *
      static_cast<double>(coding.blocks());
  return chunks * static_cast<double>(coding.chunk_bytes) *
         std::max(pace.together_ns_per_byte, pace.alone_ns_per_byte / in_flight);
}

std::optional<Decoding> decoding_for(const Flow& flow, const Pass& pass, const Machine& machine) {
  if (!may_decode_on_device(flow, pass, machine)) return std::nullopt;
  const auto varying = flow.operand->varying;
  Decoding decoding{flow.layout->coding.value(), chunks_in_a_piece(flow, pass.pieces)};
  for (std::size_t axis = 0; axis < pass.domain.size(); ++axis) {
    if (!varying[axis]) continue;
    const auto count = pass.tiles.cuts[axis].period / pass.pieces.cuts[axis].period;
    // A tile that has all of a block starts where that does, which may be within a piece.
    const bool is_shifted = pass.extent[axis] != pass.domain[axis] && count > 1 &&
                            pass.tiles.cuts[axis].cells(pass.extent[axis]) == 1;
    decoding.packets *= count + (is_shifted ? 1 : 0);
  }
  if (decoding.packets > most_packets ||
      decoding.packet_chunks > Packet::most_decoded_bytes / decoding.coding.chunk_pitch())
    return std::nullopt;

  const double on_host =
      coded_bytes(flow, pass.pieces) * flow.layout->codec_ns_per_byte / pass.workers;
  if (!machine.always_decode &&
      decoder_startup_ns / pass.rounds + device_decoding_ns(flow, pass, decoding) > on_host)
    return std::nullopt;
  const auto bytes = pass.device->decoder_bytes(decoding);
  if (!bytes) return std::nullopt;
  decoding.workspace_bytes = round_up(*bytes, buffer_alignment);
  return decoding;
}

}  // namespace headrace::plan
