#pragma once

#include "storage/file.hpp"

namespace headrace::storage {

/// A file that is built under a temporary name beside its final one, and is removed unless it is
/// published.
class PendingFile {
 public:
  explicit PendingFile(std::filesystem::path path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  /// Throws ProgramError, as the constructor does, if `path` exists or its folder does not.
  static void require_vacant(const std::filesystem::path& path);

  const std::filesystem::path& temporary_path() const { return temporary_; }
  File& file() { return file_; }

  /// Gives it its name, unless another file has taken that meanwhile.
  void publish();
  /// Takes back `publish`.
  void withdraw() noexcept;

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  File file_;
};

}  // namespace headrace::storage
