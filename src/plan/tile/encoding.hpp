// Which of a pass's outputs the device encodes, so that compressed bytes cross the bus. Like the
// choice in decoding.hpp, it rests on fixed figures.
#pragma once

#include "plan/cost/pieces.hpp"

namespace headrace::plan {

/// Whether the stream has a coding that the device may be able to apply.
bool may_encode_on_device(const Flow& flow, const Pass& pass);

/// For a pass whose grids, workers and slots are set. Nothing if the host should encode the stream.
std::optional<Encoding> encoding_for(const Flow& flow, const Pass& pass, const Machine& machine);
/// The same whatever it gains. Nothing if the device cannot.
std::optional<Encoding> encoding_of(const Layout& layout, const Pass& pass);

/// What an H100 takes to encode all of the stream.
double device_encoding_ns(const Flow& flow, const Pass& pass, const Encoding& encoding);

}  // namespace headrace::plan
