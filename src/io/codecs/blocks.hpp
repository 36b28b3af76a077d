// Prepares chunks for a device that decodes them: the host only finds where their blocks lie.
#pragma once

#include <optional>

#include "core/types/packet.hpp"
#include "io/codecs/chain.hpp"

namespace headrace::io {

/// Nothing if these filters are for the host alone.
std::optional<Coding> coding_of(const FilterChain& pipeline, DType dtype, bool swapped,
                                std::int64_t chunk_bytes);

/// The same for encoding. A device is no match for the higher levels.
std::optional<Coding> output_coding_of(const FilterChain& pipeline, DType dtype,
                                       std::int64_t chunk_bytes);

/// Adds the blocks of the packet's last chunk, whose bytes are `stored`. Returns false if it is not
/// as the coding says, and throws InputError if it is seen to be damaged.
bool list_blocks(const FilterChain& pipeline, const Coding& coding, Bytes stored, Packet& packet);

}  // namespace headrace::io
