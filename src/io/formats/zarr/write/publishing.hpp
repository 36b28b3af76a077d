#pragma once

#include "io/commit/pending_folder.hpp"
#include "io/formats/zarr/write/bucket.hpp"
#include "io/formats/zarr/write/new_array.hpp"
#include "io/formats/zarr/write/survey.hpp"

namespace headrace::io::zarr {

/// The metadata of the nodes that are new or changed, by their paths. Coordinates come before the
/// arrays that use them.
using NewNodes = std::vector<std::pair<std::string, Documents>>;

/// Writes that metadata, once all chunks are in the draft, and lists the renames that put
/// everything in place.
///
/// Consolidated metadata is a second copy, which no rename can change together with an array. So it
/// is taken away first, and made anew last. A new store gets some, as from xarray.
void prepare_publishing(PendingFolder& pending, const ExistingStore& old, const NewNodes& nodes,
                        int version);
/// The same, where each file of metadata is a step.
void prepare_publishing(PendingBucket& pending, const ExistingStore& old, const NewNodes& nodes,
                        int version);

}  // namespace headrace::io::zarr
