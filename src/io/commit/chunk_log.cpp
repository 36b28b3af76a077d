#include "io/commit/chunk_log.hpp"

#include <utility>

namespace headrace::io {

ChunkLog::ChunkLog(ResumableFile& file) : file_(file) {
  for (const auto& place : file.places) file.end = std::max(file.end, place.offset + place.bytes);
}

void ChunkLog::add(std::int64_t array, std::int64_t first, Bytes chunk, Bytes header) {
  const auto bytes = std::ssize(header) + std::ssize(chunk);
  std::unique_lock lock(mutex_);
  auto offset = std::exchange(file_.end, file_.end + bytes);
  file_.places.push_back({array, first, offset, bytes});
  lock.unlock();
  for (const auto part : {header, chunk}) {
    if (part.empty()) continue;
    file_.file->write(offset, part);
    if (file_.checksums) file_.checksums->add(offset, part);
    offset += std::ssize(part);
  }
}

void ChunkLog::replay(std::int64_t array, const Shape& shape,
                      const std::function<void(const Shape&, Bytes)>& take,
                      const std::stop_token& stop) const {
  std::vector<std::byte> chunk;
  for (const auto& place : file_.places) {
    if (stop.stop_requested()) throw Cancelled();
    if (place.dataset != array) continue;
    chunk.resize(place.bytes);
    file_.file->read(place.offset, chunk);
    take(unravel(place.first, shape), chunk);
  }
}

}  // namespace headrace::io
