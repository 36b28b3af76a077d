// libhdf5 holds over half a MiB for each open file, and 15 KiB for each open dataset. So only as
// many of those that are being written stay open as the budget has room for, and the others are
// opened whenever they are needed.
#pragma once

#include <map>

#include "io/formats/hdf5/library.hpp"

namespace headrace::io::hdf5 {

/// The lock must be held, and an identifier is good only until the next call on any such file.
/// These throw ResourceError.
class WritableFile {
 public:
  /// The file at `path` exists. Unless something is `added` to it, it is empty.
  WritableFile(std::filesystem::path path, bool added, std::string label, std::int64_t spare_bytes);
  WritableFile(const WritableFile&) = delete;
  WritableFile& operator=(const WritableFile&) = delete;
  ~WritableFile();

  hid_t id();
  hid_t dataset(const std::string& path);
  /// Writes out all that libhdf5 holds of it.
  void close();

 private:
  void release() noexcept;

  std::filesystem::path path_;
  bool added_;
  std::string label_;
  std::int64_t most_files_;
  bool is_empty_ = !added_;
  Handle id_;
  std::map<std::string, Handle> datasets_;
  std::string failure_;  ///< Of closing it, which another file may have caused.
};

}  // namespace headrace::io::hdf5
