#include "io/remote/remote_store.hpp"

#include <algorithm>
#include <deque>

#include "core/errors.hpp"
#include "io/remote/listing.hpp"
#include "io/remote/remote_blob.hpp"
#include "io/store/glob.hpp"

namespace headrace::io {
namespace {

namespace fs = std::filesystem;

class RemoteStore final : public Store {
 public:
  BlobPtr open(const fs::path& key, Retention /*retention*/, std::string /*label*/) const override {
    const auto found = early().find(key);
    const auto held = found != early().end() ? found->second.lock() : nullptr;
    const auto among =
        held ? held->among : std::make_shared<Openings>(std::make_shared<const Service>(key));
    const auto path = Url(key).path;
    auto blob =
        path.empty() || path.ends_with('/')
            ? nullptr
            : RemoteBlob::open(*among, path, RemoteBlob::first_block, RemoteBlob::Use::file);
    if (!blob) fail<NoSuchKey>("{}: there is no such object", printable(key.native()));
    return blob;
  }

  std::shared_ptr<const void> expect(const fs::path& key) const override {
    std::erase_if(early(), [](const auto& entry) { return entry.second.expired(); });
    if (early().contains(key) || Url(key).path.empty()) return nullptr;
    const auto among = std::make_shared<Openings>(std::make_shared<const Service>(key));
    const auto held = std::make_shared<const Early>(
        Early{among, among->begin(Url(key).path, RemoteBlob::first_block)});
    early()[key] = held;
    return held;
  }

  std::vector<fs::path> find(const fs::path& pattern,
                             const std::vector<fs::path>& except) const override {
    const auto path = Url(pattern).path;
    const auto name = printable(pattern.native());
    if (!is_s3(pattern) && path.find('*') != std::string::npos)
      fail<ProgramError>(
          "{}: HTTP cannot list, so it has no globs; for a star in a name, write %2A", name);
    if (!is_s3(pattern) || path.find_first_of("*?[") == std::string::npos || has_key(pattern) ||
        (path.find_first_of("*?") == std::string::npos && is_array_folder(pattern)))
      return {pattern};
    if (path.find("**") != std::string::npos)
      fail<ProgramError>("{}: '**' is not supported; write '*/' for each level of folders", name);
    const Service bucket(pattern);
    std::vector<fs::path> files;
    for (const auto& key : keys_matching(bucket, path)) {
      const auto file = without_last_slashes(bucket.place_of(key));
      if (std::ranges::count(except, file) == 0 && (!key.ends_with('/') || is_array_folder(file)))
        files.push_back(file);
    }
    if (files.empty()) fail<InputError>("no object matches {}", name);
    std::ranges::sort(files, in_natural_order, &fs::path::native);
    return files;
  }

 private:
  struct Early {
    std::shared_ptr<Openings> among;
    std::shared_ptr<const void> download;
  };

  /// Each thread has its own, so that none opens a version that is older than its call.
  static std::map<fs::path, std::weak_ptr<const Early>>& early() {
    thread_local std::map<fs::path, std::weak_ptr<const Early>> all;
    return all;
  }
};

class RemoteTree final : public Tree {
 public:
  explicit RemoteTree(const fs::path& folder)
      : among_(std::make_shared<Openings>(std::make_shared<const Service>(folder))),
        root_(Url(folder).path) {}

  BlobPtr find(const std::string& key, Likely likely) const override {
    // What was not ordered has no room, and is read straight into the caller's memory.
    if (!likely.is_index) likely.bytes = std::min(likely.bytes, RemoteBlob::first_block.bytes);
    const auto blob = RemoteBlob::open(*among_, full(key), range_of(likely), RemoteBlob::Use::part);
    // A time in the future comes from another clock, and says nothing.
    if (const auto changed = blob ? blob->changed_at() : -1;
        opened_ > 0 && changed > opened_ && changed <= blob->opened_at())
      fail<InputError>("{} has changed since the array was opened",
                       printable(among_->service->place_of(full(key))));
    return blob;
  }

  bool foresee(const std::string& key, Likely likely, Needs& needs) const override {
    const auto first = likely.is_index ? among_->find(full(key)) : nullptr;
    const bool is_there = first && first->is_done();
    if (needs.openings.empty() || needs.openings.back().key != full(key))
      needs.openings.push_back({among_, full(key), range_of(likely), likely.is_index && !is_there});
    return is_there;
  }

  BlobPtr find_metadata(const std::string& key, std::string /*label*/) const override {
    const std::scoped_lock lock(mutex_);
    if (const auto known = metadata_.find(key); known != metadata_.end()) return known->second;
    const auto blob =
        RemoteBlob::open(*among_, full(key), {0, 64 * MiB}, RemoteBlob::Use::metadata);
    if (blob && opened_ <= 0) opened_ = blob->opened_at();
    return metadata_[key] = blob;
  }

  std::optional<std::vector<std::string>> branches(const std::string& prefix) const override {
    if (!among_->service->is_s3()) return std::nullopt;
    std::vector<std::string> names;
    const auto start = full(prefix);
    list_keys(*among_->service, start, Reach::one_level, [&](const Listed& each) {
      if (each.key.ends_with('/') && each.key.size() > start.size() + 1)
        names.push_back(each.key.substr(start.size(), each.key.size() - start.size() - 1));
      return true;
    });
    std::ranges::sort(names);
    return names;
  }

  std::uint64_t state(const std::string& prefix, const Keys& keys) const override {
    std::uint64_t state = 0;
    const auto add = [&](const std::string& key, const std::string& version) {
      state += hash_of(std::as_bytes(std::span<const char>(key + version)), 0);
      return true;
    };
    if (among_->service->is_s3()) {
      list_keys(*among_->service, full(prefix), Reach::all_levels,
                [&](const Listed& each) { return add(each.key, each.tag); });
      return state;
    }
    // Without a listing, each is asked for its first byte.
    std::deque<std::pair<std::string, std::shared_ptr<const void>>> asked;
    for (auto key = keys(); key || !asked.empty();) {
      for (; key && asked.size() < 64; key = keys())
        asked.emplace_back(full(*key), among_->begin(full(*key), {0, 1}));
      if (const auto blob =
              RemoteBlob::open(*among_, asked.front().first, {0, 1}, RemoteBlob::Use::part))
        add(asked.front().first, blob->identity());
      asked.pop_front();
    }
    return state;
  }

  /// Listing a large array would take minutes.
  std::uint64_t bytes(const std::string& /*prefix*/) const override { return 0; }

 private:
  static ByteRange range_of(Likely likely) { return {likely.is_at_end ? -1 : 0, likely.bytes}; }
  std::string full(const std::string& key) const { return among_->service->key_in(root_, key); }

  std::shared_ptr<Openings> among_;
  std::string root_;
  mutable std::atomic<std::int64_t> opened_ = 0;  ///< By the server's clock.
  mutable std::mutex mutex_;
  mutable std::map<std::string, BlobPtr> metadata_;
};

}  // namespace

const Store& remote_store() {
  static const RemoteStore store;
  return store;
}

TreePtr remote_tree(const fs::path& folder) { return std::make_shared<RemoteTree>(folder); }

}  // namespace headrace::io
