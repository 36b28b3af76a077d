// Writing one file from many threads at once.
//
// Calls of pwrite on one file take turns, which caps them at about 5 GB/s. Stores through a mapping
// do not, but pay for a fault on every page, and so are slower still, unless the file system caches
// the file in huge pages, as ext4 and XFS do on recent kernels.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "core/geometry/shape.hpp"
#include "io/store/file.hpp"

namespace headrace::io {

/// A thread has at most this much of a file mapped at a time.
constexpr std::int64_t huge_page_bytes = 2 * MiB;

class Mapping {
 public:
  /// Maps the first `bytes` of a new file, for which space is reserved. Null unless the file system
  /// gives a huge page for the one at `sample`, which is aligned and not yet written.
  static std::unique_ptr<Mapping> create(const File& file, std::int64_t bytes, std::int64_t sample);

  /// While the first `hurried_bytes` are written, it has the disk work on the file's start.
  Mapping(const File& file, std::byte* data, std::int64_t bytes, std::int64_t hurried_bytes)
      : file_(file), data_(data), bytes_(bytes), hurried_bytes_(hurried_bytes) {}
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  /// As File::write.
  void write(std::int64_t offset, std::span<const std::byte> from);

 private:
  void keep_disk_busy(std::int64_t more_bytes);

  const File& file_;
  std::byte* data_;
  std::int64_t bytes_;
  std::int64_t hurried_bytes_;
  std::atomic<std::int64_t> written_bytes_ = 0;
  std::mutex sending_;
  std::int64_t sent_bytes_ = 0;
};

}  // namespace headrace::io
