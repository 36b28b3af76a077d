// New files and datasets, in the oldest format that can hold them. The lock must be held, and these
// throw ResourceError.
#pragma once

#include "io/formats/hdf5/library.hpp"
#include "io/formats/hdf5/write/output_dataset.hpp"

namespace headrace::io::hdf5 {

/// The file at `path` exists. Unless something is `added` to it, it is empty.
Handle open_for_writing(const std::filesystem::path& path, bool added, std::string_view label);

/// With its attributes, and the groups that lead to it. A sharded one is virtual.
Handle create_dataset(hid_t file, const OutputDataset& dataset, std::string_view label);

/// It may be there already.
void create_group(hid_t file, const OutputGroup& group, std::string_view label);

}  // namespace headrace::io::hdf5
