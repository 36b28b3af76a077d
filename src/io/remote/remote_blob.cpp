#include "io/remote/remote_blob.hpp"

#include <unistd.h>

#include <cstring>
#include <list>

#include "core/errors.hpp"

namespace headrace::io {
namespace {

constexpr std::int64_t block_bytes = RemoteBlob::first_block.bytes;
constexpr std::size_t most_blocks = 128;

/// The blocks of all objects that were last used.
class BlockCache {
 public:
  using Key = std::pair<std::string, std::int64_t>;

  static BlockCache& get() {
    static auto& cache = *new BlockCache();
    return cache;
  }

  DownloadPtr find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    blocks_.splice(blocks_.begin(), blocks_, found->second);
    return found->second->second;
  }

  /// Without a block, it forgets the one that it has.
  void put(const Key& key, DownloadPtr block) {
    const std::scoped_lock lock(mutex_);
    if (const auto old = places_.extract(key)) blocks_.erase(old.mapped());
    if (block) places_[key] = blocks_.emplace(blocks_.begin(), key, std::move(block));
    if (blocks_.size() <= most_blocks) return;
    places_.erase(blocks_.back().first);
    blocks_.pop_back();
  }

 private:
  std::mutex mutex_;
  std::list<std::pair<Key, DownloadPtr>> blocks_;
  std::map<Key, decltype(blocks_)::iterator> places_;
};

/// Without a tag, two versions may look alike, so they share no bytes.
std::string unique_word() {
  static std::atomic<std::uint64_t> count = 0;
  return fmt::format(" {} {} {}", ::getpid(), std::time(nullptr), ++count);
}

}  // namespace

std::shared_ptr<const RemoteBlob> RemoteBlob::open(const Openings& among, const std::string& key,
                                                   ByteRange range, Use use) {
  auto first = among.find(key);
  if (!first) first = std::make_shared<const Download>(among.service, key, range, false);
  const auto* response = first->answer();
  if (response == nullptr) return nullptr;
  Object object{among.service, key, Version(*response)};
  if (object.version.tag.empty() && object.version.modified.empty())
    object.identity += unique_word();
  return std::make_shared<const RemoteBlob>(std::make_shared<const Object>(std::move(object)),
                                            first, use);
}

RemoteBlob::RemoteBlob(ObjectPtr object, const DownloadPtr& first, Use use)
    : object_(std::move(object)), use_(use) {
  const auto& response = *first->answer();
  changed_ = response.header("last-modified");
  opened_ = response.header("date");
  if (bytes() == 0) return;
  if (use == Use::file && response.status != 200) {
    BlockCache::get().put({object_->identity, 0}, first);
    return;
  }
  first_ = first;
  first_range_ = {first->range().offset < 0 ? bytes() - response.bytes : 0, response.bytes};
}

void RemoteBlob::check_unchanged() const {
  if (use_ != Use::metadata) return;
  const Download now(object_->service, object_->key, {0, 1}, false);
  // An array that is made anew may have the same text as before.
  if (now.answer() == nullptr || Version(*now.answer()) != version() ||
      (now.answer()->status != 416 && now.answer()->header("last-modified") != changed_))
    fail<InputError>("{} has changed since it was opened",
                     printable(object_->service->place_of(object_->key)));
}

bool RemoteBlob::has_first(std::int64_t offset) const {
  return offset >= first_range_.offset && offset < first_range_.offset + first_range_.bytes;
}

void RemoteBlob::foresee(std::int64_t offset, std::int64_t bytes, Needs& needs) const {
  if (bytes <= 0 || offset < 0 || (has_first(offset) && has_first(offset + bytes - 1))) return;
  if (offset + bytes > block_bytes || !block(0, false))
    needs.ranges.push_back({object_, {offset, bytes}});
}

std::shared_ptr<const std::byte> RemoteBlob::borrow(std::int64_t offset, std::int64_t bytes) const {
  const auto download = has_first(offset) ? first_ : ordered(*object_, offset);
  if (!download) return nullptr;
  const auto [start, size] = download == first_ ? first_range_ : download->range();
  if (bytes > start + size - offset) return nullptr;
  return {download, reinterpret_cast<const std::byte*>(&download->answer()->body[offset - start])};
}

void RemoteBlob::expect(std::int64_t offset, std::int64_t bytes) const {
  if (offset < 0 || offset >= this->bytes()) return;
  block(offset, true);
  block(std::min(offset + bytes, this->bytes()) - 1, true);
}

DownloadPtr RemoteBlob::block(std::int64_t offset, bool begun) const {
  const auto start = offset - offset % block_bytes;
  auto found = BlockCache::get().find({object_->identity, start});
  if (found || !begun) return found;
  found = std::make_shared<const Download>(
      *object_, ByteRange{start, std::min(block_bytes, bytes() - start)}, false);
  BlockCache::get().put({object_->identity, start}, found);
  return found;
}

void RemoteBlob::read(std::int64_t offset, std::span<std::byte> to, Route /*route*/) const {
  if (offset < 0 || std::ssize(to) > bytes() - offset)
    throw InputError("it is truncated: its data would lie past the end");
  const bool is_short = std::ssize(to) <= block_bytes;
  while (!to.empty()) {
    auto download = has_first(offset) ? first_ : ordered(*object_, offset);
    if (!download && is_short) expect(offset, std::ssize(to));
    if (!download) download = block(offset, is_short);
    if (!download) {
      Download(*object_, {offset, std::ssize(to)}, false, to).answer();
      return;
    }
    const auto start = download == first_ ? first_range_.offset : download->range().offset;
    try {
      const auto taken =
          std::string_view(download->answer()->body).substr(offset - start, to.size());
      std::memcpy(to.data(), taken.data(), taken.size());
      offset += std::ssize(taken);
      to = to.subspan(taken.size());
    } catch (const InputError&) {
      BlockCache::get().put({object_->identity, start}, nullptr);  // The next run tries again.
      throw;
    }
  }
}

}  // namespace headrace::io
