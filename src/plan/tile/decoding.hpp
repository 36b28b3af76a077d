// Which of a pass's operands the device decodes, so that compressed bytes cross the bus.
//
// The choice shapes the tiles, and with them the last bits of a sum. So it rests on fixed figures,
// never on measured ones.
#pragma once

#include "plan/cost/pieces.hpp"

namespace headrace::plan {

/// Whether the stream has a coding that this machine would let a device undo.
bool may_decode_on_device(const Flow& flow, const Pass& pass, const Machine& machine);

/// How many of the pieces a tile should have, to keep the device's decoder or encoder busy.
std::int64_t pieces_to_code_at_once(const Flow& flow, const Grid& pieces);

/// For a pass whose grids, workers and slots are set. Nothing if the host should decode the stream.
std::optional<Decoding> decoding_for(const Flow& flow, const Pass& pass, const Machine& machine);

/// A GPU is slow on one block, and fast on many.
struct CodecPace {
  double alone_ns_per_byte;
  double together_ns_per_byte;
};
/// For all of the stream, with so many chunks in a tile.
double device_coding_ns(const Flow& flow, const Pass& pass, CodecPace pace,
                        std::int64_t tile_chunks);
/// What an H100 takes to decode all of the stream.
double device_decoding_ns(const Flow& flow, const Pass& pass, const Decoding& decoding);

}  // namespace headrace::plan
