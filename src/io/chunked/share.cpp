#include "io/chunked/share.hpp"

#include <fcntl.h>

#include "core/errors.hpp"
#include "io/arrays/scratch.hpp"

namespace headrace::io {
namespace {

/// Were it open to read too, NFS would write back whole pages, over what other hosts have written.
File open_to_write(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
  if (descriptor < 0)
    fail<ResourceError>("{}: cannot be written: {}; all ranks must see the same files",
                        printable(path.string()), system_message(errno));
  return {descriptor, printable(path.string())};
}

}  // namespace

Share::Share(const std::filesystem::path& file, const OutputArray& array)
    : array_(array), file_(open_to_write(file)) {
  if (!array.chunks.empty()) waiting_.emplace(nameless_file(folder_of(file)));
}

std::unique_ptr<Sink> Share::sink(std::int64_t offset) {
  if (!waiting_) return contiguous_sink(file_, offset, array_);
  return chunk_sink(array_, [this](const Shape& origin, Bytes encoded) {
    std::unique_lock lock(mutex_);
    chunks_.insert(chunks_.end(), {dot(origin, pitches(array_.shape)), std::ssize(encoded)});
    const auto at = std::exchange(waiting_bytes_, waiting_bytes_ + std::ssize(encoded));
    lock.unlock();
    waiting_->write(at, encoded);
  });
}

void Share::write_chunks(const Shape& offsets) const {
  std::int64_t from = 0;
  for (std::size_t i = 0; i < offsets.size(); from += chunks_[2 * i++ + 1])
    copy_bytes(*waiting_, from, file_, offsets[i], chunks_[2 * i + 1]);
}

void Share::finish(bool synced) {
  waiting_.reset();
  if (synced) file_.sync();
  file_.close();
}

}  // namespace headrace::io
