#include "io/formats/zarr/write/chunk_files.hpp"

#include <fcntl.h>

#include <unistd.h>
#include "core/errors.hpp"
#include "io/codecs/framing.hpp"
#include "io/formats/zarr/reader.hpp"
#include "io/store/local.hpp"

namespace headrace::io::zarr {
namespace {

namespace fs = std::filesystem;

/// The folder of the ranks' shards, each of which is named by its first element's number and its
/// rank.
constexpr const char* parts_folder = "parts/";

class ValueSink final : public Sink {
 public:
  ValueSink(std::int64_t bytes, StoreChunk store) : bytes_(bytes), store_(std::move(store)) {}

  std::int64_t write(const Shape& /*space*/, const Box& /*box*/, const std::byte* from,
                     std::span<std::byte> /*spare*/) override {
    if (bytes_ > 0) store_({}, Bytes(from, bytes_));
    return bytes_;
  }

 private:
  std::int64_t bytes_;
  StoreChunk store_;
};

}  // namespace

ChunkFiles::ChunkFiles(const fs::path& folder, Chunking chunking, std::string label,
                       std::optional<ChunkUploads> bucket, std::optional<std::size_t> rank)
    : folder_(folder / ""),
      chunking_(std::move(chunking)),
      label_(std::move(label)),
      bucket_(std::move(bucket)),
      rank_(rank) {}

void ChunkFiles::write(const std::string& key, std::int64_t offset, Bytes bytes) const {
  const auto path = folder_ + key;
  const auto open = [&] {
    return ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  };
  int descriptor = open();
  if (descriptor < 0 && errno == ENOENT) {
    // Only below the array's folder, which is gone if the run has been given up.
    for (auto end = path.find('/', folder_.size()); end != std::string::npos;
         end = path.find('/', end + 1))
      ::mkdir(path.substr(0, end).c_str(), 0777);
    descriptor = open();
  }
  if (descriptor < 0)
    fail<ResourceError>("{}: its file {} cannot be created: {}", label_, key,
                        system_message(errno));
  File file(descriptor, label_);
  file.write(offset, bytes);
  file.close();
}

void ChunkFiles::write_index(const std::string& key, const OpenShard& shard) const {
  const auto entries = std::as_bytes(std::span(shard.index));
  std::vector index(entries.begin(), entries.end());
  const auto sum = crc32c_of(entries);
  for (int shift = 0; shift < 32; shift += 8) index.push_back(static_cast<std::byte>(sum >> shift));
  write(key, shard.end, index);
}

std::string ChunkFiles::working_key(const Shape& origin) const {
  return rank_ ? fmt::format("{}{}.{}", parts_folder, dot(origin, pitches(chunking_.shape)), *rank_)
               : chunking_.key(origin);
}

void ChunkFiles::store(const Shape& origin, Bytes chunk) {
  const auto& shards = chunking_.shards;
  if (shards.empty() && bucket_)
    return bucket_->uploads.put(bucket_->prefix + chunking_.key(origin), chunk);
  if (shards.empty()) return write(chunking_.key(origin), 0, chunk);
  Shape first = origin;
  std::int64_t chunks = 1;
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    first[axis] -= origin[axis] % shards[axis];
    chunks *= ceil_div(std::min(shards[axis], chunking_.shape[axis] - first[axis]),
                       chunking_.chunks[axis]);
  }
  std::unique_lock lock(mutex_);
  auto& shard = open_[first];
  if (shard.index.empty())
    shard = {std::vector(2 * chunking_.chunks_in_a_shard(), absent_chunk), chunks};
  const auto offset = std::exchange(shard.end, shard.end + std::ssize(chunk));
  shard.index[2 * chunking_.slot(origin)] = offset;
  shard.index[2 * chunking_.slot(origin) + 1] = chunk.size();
  lock.unlock();
  const auto key = working_key(first);
  write(key, offset, chunk);
  lock.lock();
  if (--shard.lacking > 0) return;
  const auto whole = open_.extract(first);
  lock.unlock();
  write_index(key, whole.mapped());
  if (bucket_) {
    const auto file = std::make_shared<const File>(open_to_read(folder_ + key));
    ::unlink((folder_ + key).c_str());
    return bucket_->uploads.put(bucket_->prefix + chunking_.key(first), file);
  }
  if (!rank_) return;
  write(chunking_.key(first), 0, {});  // Which makes its folders.
  if (::rename((folder_ + key).c_str(), (folder_ + chunking_.key(first)).c_str()) != 0)
    fail<ResourceError>("{}: cannot be written: {}", label_, system_message(errno));
}

void ChunkFiles::leave_parts() {
  for (const auto& [first, shard] : std::exchange(open_, {}))
    write_index(working_key(first), shard);
}

void ChunkFiles::join_parts() {
  std::error_code absent;
  const auto folder = folder_ + parts_folder;
  ArrayMetadata array{chunking_};
  array.index_has_checksum = true;
  Shape slots = chunking_.shards;
  for (std::size_t axis = 0; axis < slots.size(); ++axis) slots[axis] /= chunking_.chunks[axis];
  std::vector<std::byte> chunk;
  for (const fs::path& path : std::vector(fs::directory_iterator(folder, absent), {})) {
    const auto part = store_of(path).open(path, Retention::pinned, label_);
    const auto index = read_index(*part, array);
    const auto first = unravel(std::stoll(path.filename()), chunking_.shape);
    for (std::int64_t slot = 0; slot < element_count(slots); ++slot) {
      if (index[2 * slot] == absent_chunk) continue;
      auto origin = unravel(slot, slots);
      for (std::size_t axis = 0; axis < origin.size(); ++axis)
        origin[axis] = first[axis] + origin[axis] * chunking_.chunks[axis];
      chunk.resize(index[2 * slot + 1]);
      part->reader()->read(static_cast<std::int64_t>(index[2 * slot]), chunk, Route::cached);
      store(origin, chunk);
    }
    fs::remove(path, absent);
  }
  fs::remove(folder, absent);
  if (!open_.empty())
    fail<ResourceError>("{}: a shard lacks some of its chunks; all ranks must see the same files",
                        label_);
}

std::unique_ptr<Sink> array_sink(const OutputArray& array, StoreChunk store) {
  if (array.chunks.empty()) return std::make_unique<ValueSink>(array.bytes(), std::move(store));
  return chunk_sink(array, std::move(store));
}

}  // namespace headrace::io::zarr
