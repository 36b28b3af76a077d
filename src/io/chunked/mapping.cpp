#include "io/chunked/mapping.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace headrace::io {
namespace {

/// MADV_POPULATE_WRITE, which older headers lack. It reports a failure that a store would raise as
/// SIGBUS.
constexpr int populate_for_writing = 23;
/// Less than this is not worth the fault.
constexpr std::int64_t least_mapped_bytes = 256 * KiB;

/// Only these are known to keep reserved space, and to keep stores and writes coherent.
bool is_local_and_reserved(const File& file, std::int64_t bytes) {
  struct statfs system {};
  return ::fstatfs(file.descriptor(), &system) == 0 &&
         (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC) &&
         file.status().st_blocks * 512 >= bytes;
}

/// By default, Linux starts the disk once a tenth of the memory is dirty, and at a fifth holds
/// writers to the disk's pace. A file that will meet that is done the sooner, the sooner the disk
/// starts.
std::int64_t bytes_to_hurry(std::int64_t file_bytes) {
  const std::int64_t memory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  return file_bytes > memory / 5 ? memory / 10 : 0;
}

}  // namespace

std::unique_ptr<Mapping> Mapping::create(const File& file, std::int64_t bytes,
                                         std::int64_t sample) {
  if (!is_local_and_reserved(file, bytes)) return nullptr;
  void* address = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (address == MAP_FAILED) return nullptr;
  auto mapping = std::make_unique<Mapping>(file, static_cast<std::byte*>(address), bytes,
                                           bytes_to_hurry(bytes));
  // Reading ahead would only fill pages with zeros, one thread at a time.
  if (::madvise(address, bytes, MADV_HUGEPAGE) != 0 || ::madvise(address, bytes, MADV_RANDOM) != 0)
    return nullptr;

  // Touching the first small page brings in the last one too, if they are one huge page.
  auto* first = mapping->data_ + sample;
  const auto page = ::sysconf(_SC_PAGESIZE);
  unsigned char resident = 0;
  const bool huge = ::madvise(first, page, populate_for_writing) == 0 &&
                    ::mincore(first + huge_page_bytes - page, page, &resident) == 0 &&
                    (resident & 1) != 0;
  ::madvise(first, huge_page_bytes, MADV_DONTNEED);
  return huge ? std::move(mapping) : nullptr;
}

Mapping::~Mapping() { ::munmap(data_, bytes_); }

void Mapping::write(std::int64_t offset, std::span<const std::byte> from) {
  keep_disk_busy(std::ssize(from));
  if (std::ssize(from) < least_mapped_bytes) return file_.write(offset, from);
  while (!from.empty()) {
    const auto start = offset - offset % huge_page_bytes;
    const auto length = std::min(huge_page_bytes, bytes_ - start);
    const auto part = from.first(std::min(std::ssize(from), start + huge_page_bytes - offset));
    if (::madvise(data_ + start, length, populate_for_writing) == 0) {
      std::memcpy(data_ + offset, part.data(), part.size());
    } else {
      file_.write(offset, part);  // This says what is wrong.
    }
    // The page stays in the file's cache, but no longer counts as this process's memory.
    ::madvise(data_ + start, length, MADV_DONTNEED);
    offset += std::ssize(part);
    from = from.subspan(part.size());
  }
}

void Mapping::keep_disk_busy(std::int64_t more_bytes) {
  const auto written = written_bytes_ += more_bytes;
  if (written >= hurried_bytes_) return;
  // The call waits while the disk's queue is full, so one writer at a time makes it. It keeps well
  // behind the others, since a page that changes again is written twice.
  const std::unique_lock lock(sending_, std::try_to_lock);
  const auto step = round_up(hurried_bytes_ / 512, huge_page_bytes);
  if (!lock || written < sent_bytes_ + 8 * step) return;
  ::sync_file_range(file_.descriptor(), sent_bytes_, step, SYNC_FILE_RANGE_WRITE);
  sent_bytes_ += step;
}

}  // namespace headrace::io
