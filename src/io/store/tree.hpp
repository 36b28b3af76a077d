// Many blobs under keys such as "t/c/0/1": a folder, or a zip file. These throw InputError, whose
// message leaves it to the caller to say what was being read.
#pragma once

#include <functional>

#include "io/store/store.hpp"

namespace headrace::io {

/// Any number of threads may use it at once. A prefix is empty, or ends in a slash.
class Tree {
 public:
  virtual ~Tree() = default;

  /// Null only if there is no such key. It throws if the key has come, gone or changed since the
  /// tree was opened, as far as it can tell.
  virtual BlobPtr find(const std::string& key) const = 0;
  /// The same for what describes others. It may be newer than the tree, and its blob notices if it
  /// is replaced.
  virtual BlobPtr find_metadata(const std::string& key, std::string label) const = 0;
  /// What follows the prefix in longer prefixes, up to the next slash, in order.
  virtual std::vector<std::string> branches(const std::string& prefix) const = 0;

  struct Summary {
    std::uint64_t bytes = 0;
    std::uint64_t state = 0;  ///< It changes when one of them does.
  };
  /// Of all the keys with a prefix, each of which it looks at.
  virtual Summary summary(const std::string& prefix) const = 0;
};
using TreePtr = std::shared_ptr<const Tree>;

TreePtr folder_tree(const std::filesystem::path& folder);
/// If all that the file holds lies in one folder, that is the root.
TreePtr zip_tree(BlobPtr file);

/// Whether it is a folder that stands for one input, as a file does: so far, a Zarr store.
bool is_array_folder(const std::filesystem::path& path);

/// Without the slashes that a shell puts after a folder's name.
std::filesystem::path without_last_slashes(const std::filesystem::path& path);

}  // namespace headrace::io
