#pragma once

#include <filesystem>

#include "core/types/stored.hpp"
#include "io/codecs/chain.hpp"
#include "io/formats/hdf5/types.hpp"

namespace headrace::io::hdf5 {

// The lock must be held for all of these, which throw InputError.

/// The file or the dataset is not there at all, as opposed to being unreadable.
class Absent : public InputError {
 public:
  using InputError::InputError;
};

class HeldByWriter : public InputError {
 public:
  explicit HeldByWriter(const std::filesystem::path& file);
};

Handle open_file(const std::filesystem::path& path);
/// As a reader in SWMR mode.
Handle open_as_growing(const std::filesystem::path& path);
bool is_growing(const std::filesystem::path& path);
/// Whether a program had its file open in SWMR mode, when that was opened here.
bool is_being_written(hid_t object);

/// Where libhdf5 finds a file that `referrer` names, given the environment variable that lists
/// prefixes for that kind of reference. If it is nowhere, the first place that was tried.
std::filesystem::path find_referred(std::filesystem::path name,
                                    const std::filesystem::path& referrer, const char* prefixes);

/// The file or dataset that a mapping names: each %b is the number of a block, and each %% a %.
std::string source_name(std::string_view name, std::int64_t block);

/// "file:/path", printable.
std::string label_of(const std::filesystem::path& file, std::string_view path);

/// An open dataset and what its header says.
struct Dataset {
  /// `in` is any object of the file.
  Dataset(hid_t in, std::string path);

  std::filesystem::path file;  ///< Absolute. With `path`, it leads here again.
  std::string path;
  std::string label;
  Handle id;
  Handle type;
  Handle creation;
  std::optional<Shape> shape;  ///< Nothing for a null dataspace.
  H5D_layout_t layout;
  Shape chunks;
  FilterChain pipeline;
  std::vector<int> filter_numbers;
};

using DatasetPtr = std::shared_ptr<const Dataset>;

/// The one that a reference to an object of this file names. Its `path` is ".".
DatasetPtr dataset_at(const std::filesystem::path& file, hobj_ref_t reference);

DatasetId id_of(const Dataset& dataset);
bool is_unlimited(const Dataset& dataset, std::size_t axis);

}  // namespace headrace::io::hdf5
