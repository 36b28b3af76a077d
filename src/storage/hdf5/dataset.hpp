#pragma once

#include <filesystem>

#include "storage/codecs/pipeline.hpp"
#include "storage/hdf5/types.hpp"

namespace headrace::storage::hdf5 {

// The lock must be held for all of these, which throw InputError.

Handle open_file(const std::filesystem::path& path);

/// "file:/path", printable.
std::string label_of(const std::filesystem::path& file, std::string_view path);

/// The paths of the file's datasets, sorted. Links to datasets count, and so does whatever cannot
/// be opened, since it may be one.
std::vector<std::string> dataset_paths(hid_t file, std::string_view label);

/// An open dataset and what its header says.
struct Dataset {
  Dataset(hid_t file, const std::string& path, std::string label);

  std::string label;
  Handle id;
  Handle type;
  Handle creation;
  std::optional<Shape> shape;  ///< Nothing for a null dataspace.
  H5D_layout_t layout;
  Shape chunks;
  Pipeline pipeline;
};

}  // namespace headrace::storage::hdf5
