#pragma once

#include <mutex>

#include "core/types/source.hpp"
#include "io/store/file.hpp"
#include "io/store/store.hpp"

namespace headrace::io {

/// An input file, which any number of threads may read by either route.
class Readable final : public ByteReader {
 public:
  explicit Readable(File file) : file_(std::move(file)) {}

  struct stat status() const {
    return file_.status();
  }
  /// Where it is now, even if it or a folder above it was renamed.
  std::filesystem::path present_path() const;
  /// As `File::read`. Short reads, and those that the file system refuses, go through the cache.
  void read(std::int64_t offset, std::span<std::byte> to, Route route) const override;
  /// Whether the cache holds this byte, or the system will not say. Asking brings in its page, and
  /// no other.
  bool is_cached(std::int64_t offset) const override;

 private:
  File file_;
  mutable std::once_flag opening_;
  mutable std::optional<File> direct_;
};

}  // namespace headrace::io
