// Prepares chunks for a device that decodes them: the host only finds where their blocks lie.
#pragma once

#include <optional>

#include "core/parcel.hpp"
#include "storage/codecs/filter_chain.hpp"

namespace headrace::storage {

/// Nothing if these filters are for the host alone.
std::optional<Coding> coding_of(const FilterChain& pipeline, DType dtype, bool swapped,
                                std::int64_t chunk_bytes);

/// Adds the blocks of the parcel's last chunk, whose bytes are `stored`. Returns false if it is not
/// as the coding says, and throws InputError if it is seen to be damaged.
bool list_blocks(const FilterChain& pipeline, const Coding& coding, Bytes stored, Parcel& parcel);

}  // namespace headrace::storage
