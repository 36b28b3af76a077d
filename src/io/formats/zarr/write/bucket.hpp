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
};

std::string lease_key(const std::filesystem::path& store);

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
  void begin(const ExistingStore& old, const std::vector<std::string>& arrays,
             const std::vector<std::string>& images, bool has_ranks);
  /// Whether a run that did not end has left this group without its consolidated metadata.
  bool owes_summary(const std::string& group) const;
  /// Before that is taken away, or a group is made that will get some.
  void owe_summary(const std::string& group);
  ChunkUploads uploads_for(const std::string& path) { return {*uploads_, prefix_of(path)}; }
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
  /// Given the notes of a lease.
  void clear_up(const std::vector<std::string>& notes);
  void remove_unnamed_chunks(const std::string& path, Uploads& removals);
  void remove_half_image(const std::string& path, const std::vector<std::string>& notes);

  std::filesystem::path store_;
  const FileLock& file_lock_;
  ServicePtr bucket_;
  Lease lease_;
  std::optional<Uploads> uploads_;
  const ExistingStore* old_ = nullptr;
  std::vector<std::string> replaced_;
  std::vector<std::string> debts_;  ///< The notes of summaries that earlier runs owe.
  std::set<std::string> paid_;      ///< Those that this one will write.
  bool has_ranks_ = false;
  bool is_unsure_ = false;  ///< Whether a step may yet take effect, so that nothing may be undone.
  std::map<std::string, Document> documents_;  ///< As they are now.
  std::vector<Step> steps_;
  std::size_t taken_ = 0;
};

}  // namespace headrace::io::zarr
