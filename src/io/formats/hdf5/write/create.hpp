// New files and datasets, in the oldest format that can hold them. The lock must be held, and these
// throw ResourceError.
#pragma once

#include "io/formats/hdf5/library.hpp"
#include "io/formats/hdf5/write/output_dataset.hpp"

namespace headrace::io::hdf5 {

struct FileState {
  bool is_empty = true;
  bool is_foreign = false;  ///< Whether it may be of a later format than we write.
};
/// The file at `path` exists.
Handle open_for_writing(const std::filesystem::path& path, FileState state, std::string_view label);

/// With its attributes, and the groups that lead to it. A sharded one is virtual.
void create_dataset(hid_t file, const OutputDataset& dataset, std::string_view label);

/// It may be there already.
void create_group(hid_t file, const OutputGroup& group, std::string_view label);

}  // namespace headrace::io::hdf5
