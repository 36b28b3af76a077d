// New files and datasets, in the oldest format that can hold them. The lock must be held, and these
// throw ResourceError.
#pragma once

#include "storage/hdf5/library.hpp"
#include "storage/hdf5/output_dataset.hpp"

namespace headrace::storage::hdf5 {

/// The file at `path` exists. Unless something is `added` to it, it is empty.
Handle open_for_writing(const std::filesystem::path& path, bool added, std::string_view label);

/// With its attributes, and the groups that lead to it. A sharded one is virtual.
Handle create_dataset(hid_t file, const OutputDataset& dataset, std::string_view label);

}  // namespace headrace::storage::hdf5
