// Many blobs under keys such as "t/c/0/1": a folder, a zip file, or those below a URL. These throw
// InputError, whose message leaves it to the caller to say what was being read.
#pragma once

#include <functional>
#include <optional>

#include "io/store/store.hpp"

namespace headrace::io {

/// Any number of threads may use it at once. A prefix is empty, or ends in a slash.
class Tree {
 public:
  virtual ~Tree() = default;

  /// The bytes that will be read first, which a remote tree fetches as it opens a blob.
  struct Likely {
    std::int64_t bytes = 0;
    bool is_at_end = false;
    bool is_index = false;  ///< Whether it takes those to know which others are needed.
  };

  /// Null only if there is no such key. It throws if the key has come, gone or changed since the
  /// tree was opened, as far as it can tell.
  virtual BlobPtr find(const std::string& key, Likely likely) const = 0;
  /// Adds what `find` needs. True if an index has arrived.
  virtual bool foresee(const std::string& /*key*/, Likely /*likely*/, Needs& /*needs*/) const {
    return true;
  }
  /// The same for what describes others. It may be newer than the tree, and its blob notices if it
  /// is replaced.
  virtual BlobPtr find_metadata(const std::string& key, std::string label) const = 0;
  /// What follows the prefix in longer prefixes, up to the next slash, in order. Nothing if the
  /// tree cannot be listed.
  virtual std::optional<std::vector<std::string>> branches(const std::string& prefix) const = 0;

  /// Gives the next of those that may exist, for a tree that cannot be listed.
  using Keys = std::function<std::optional<std::string>()>;
  // These are of all the keys with a prefix, each of which they look at.
  /// It changes when one of them does.
  virtual std::uint64_t state(const std::string& prefix, const Keys& keys) const = 0;
  /// 0 if it is not known.
  virtual std::uint64_t bytes(const std::string& prefix) const = 0;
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
