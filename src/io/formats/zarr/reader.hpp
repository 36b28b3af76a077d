// An array's chunks, in files of their own or in shards. These throw InputError.
#pragma once

#include "core/types/stored.hpp"
#include "io/formats/zarr/metadata.hpp"
#include "io/store/tree.hpp"

namespace headrace::io::zarr {

/// Where an array lies.
struct ArrayPlace {
  TreePtr tree;
  std::string prefix;
  BlobPtr document;
  std::string label;
};

std::shared_ptr<const Source> array_source(const ArrayPlace& place, const ArrayMetadata& array);
/// Null if they would not fit in memory.
Texts read_texts(const ArrayPlace& place, const ArrayMetadata& array);

/// An offset and a size for each of a shard's chunks, all of which lie within it.
std::vector<std::uint64_t> read_index(const Blob& shard, const ArrayMetadata& array);

}  // namespace headrace::io::zarr
