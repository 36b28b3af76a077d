#pragma once

#include <stop_token>

#include "io/commit/pending.hpp"
#include "io/commit/resumable_file.hpp"

namespace headrace::io {

/// Closes a file that was written. If `kept` is not null, the file is its skeleton and gives way.
void complete(File& file, const std::filesystem::path& path, ResumableFile* kept, bool synced);

class PendingFile final : public Pending {
 public:
  /// `old` is the file that it will replace, if there is one, and gives it its permissions. One
  /// that replaces another is always synced, or a crash could leave neither.
  PendingFile(const FileLock& file_lock, const File* old, bool sync);

  const FileLock& file_lock() const override { return file_lock_; }
  const File& file() const { return file_; }
  const File* old() const { return old_; }
  bool synced() const override { return synced_; }

  /// Gives it the old file's bytes by sharing its blocks. False if the file system cannot.
  bool clone();
  /// The same by copying them. It also throws Cancelled.
  void copy(const std::stop_token& stop);

  void finish(ResumableFile* kept) { complete(file_, file_lock_.temporary(), kept, synced_); }
  void check_unchanged() const override;
  void publish() override;
  void withdraw() noexcept override;

 private:
  const FileLock& file_lock_;
  const File* old_;
  std::string name_;
  std::optional<Stamp> old_stamp_;
  bool synced_;
  File file_;
};

/// The file that a run would replace, or nothing. Throws ProgramError if something else is there,
/// and ResourceError if it may not be changed.
std::optional<File> open_to_replace(const std::filesystem::path& path);

/// Where a path leads in the end, whether or not a file is there.
std::filesystem::path follow_links(std::filesystem::path path);

}  // namespace headrace::io
