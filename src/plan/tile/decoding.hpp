// Which of a pass's operands the device decodes, so that compressed bytes cross the bus.
//
// The choice shapes the tiles, and with them the last bits of a sum. So it rests on fixed figures,
// never on measured ones.
#pragma once

#include "plan/cost/pieces.hpp"

namespace headrace::plan {

/// Whether the stream has a coding that this machine would let a device undo.
bool may_decode_on_device(const Flow& flow, const Pass& pass, const Machine& machine);

/// How many of the pieces a tile should have, to keep the device's decoder busy.
std::int64_t pieces_to_decode_at_once(const Flow& flow, const Grid& pieces);

/// For a pass whose grids, workers and slots are set. Nothing if the host should decode the stream.
std::optional<Decoding> decoding_for(const Flow& flow, const Pass& pass, const Machine& machine);

/// What an H100 takes to decode all of the stream.
double device_decoding_ns(const Flow& flow, const Pass& pass, const Decoding& decoding);

}  // namespace headrace::plan
