// A store in a bucket, which has no renames.
//
// Chunks go straight to their keys, where no reader looks until the array's metadata is there. An
// array that replaces another gets the other kind of keys, "0.0" for "c/0/0" or the reverse, so
// that writing its metadata swaps the two at once. Chunks that no metadata names are then removed.
#pragma once

#include "io/commit/pending.hpp"
#include "io/formats/zarr/write/survey.hpp"
#include "io/remote/lease.hpp"

namespace headrace::io::zarr {

/// Where the files of one array go.
struct ChunkUploads {
  Uploads& uploads;
  std::string prefix;
  Lease* lease = nullptr;  ///< Only the first rank has it.
};

/// It throws ResourceError.
class PendingBucket final : public Pending {
 public:
  /// Takes the store's lease, and removes what a killed run has left.
  PendingBucket(std::filesystem::path store, const FileLock& file_lock,
                const std::function<void()>& wait);
  PendingBucket(const PendingBucket&) = delete;
  PendingBucket& operator=(const PendingBucket&) = delete;
  ~PendingBucket() override;

  /// Before any chunk of the arrays with these paths is written.
  void begin(const ExistingStore& old, const std::vector<std::string>& arrays, bool has_ranks);
  ChunkUploads uploads_for(const std::string& path) {
    return {*uploads_, prefix_of(path), &lease_};
  }
  /// Adds a step, as `PendingFolder::put_text` does.
  void put_text(const std::filesystem::path& path, const std::optional<std::string>& text);
  /// When all is written.
  void finish() { uploads_->drain(); }

  const FileLock& file_lock() const override { return file_lock_; }
  bool synced() const override { return false; }
  void check_unchanged() const override {}
  void publish() override;
  void withdraw() noexcept override;

 private:
  /// It exchanges its text with the object's. So it is its own reverse.
  struct Step {
    std::string key;
    std::optional<std::string> text;
  };
  struct Document {
    std::optional<std::string> text;
    std::string tag;
  };

  std::string prefix_of(const std::string& path) const { return Url(store_).path + path + '/'; }
  void take(Step& step);
  void remove_unnamed_chunks(const std::vector<std::string>& paths);

  std::filesystem::path store_;
  const FileLock& file_lock_;
  ServicePtr bucket_;
  Lease lease_;
  std::optional<Uploads> uploads_;
  const ExistingStore* old_ = nullptr;
  std::vector<std::string> replaced_;
  bool has_ranks_ = false;
  std::map<std::string, Document> documents_;  ///< As they are now.
  std::vector<Step> steps_;
  std::size_t taken_ = 0;
};

}  // namespace headrace::io::zarr
