#pragma once

#include <vector>

#include "io/commit/pending.hpp"

namespace headrace::io {

/// Changes to a folder, each of which is one rename. Paths are relative to the folder, which is
/// itself the empty one.
class PendingFolder final : public Pending {
 public:
  /// Where new things are built, under the paths that they will have.
  static std::filesystem::path draft_in(const std::filesystem::path& temporary) {
    return temporary / "draft";
  }

  PendingFolder(const FileLock& file_lock, bool sync);

  std::filesystem::path draft() const { return draft_in(file_lock_.temporary()); }
  /// Makes a folder of the draft and those above it, with the permissions of any that have those
  /// paths now.
  void make_folder(const std::filesystem::path& path) const;

  // These add steps, which `publish` takes in order.
  /// What the draft has at this path is to take the place of what is there now, if anything is.
  void put(const std::filesystem::path& path);
  /// A file is to have this text, or without any to go.
  void put_text(const std::filesystem::path& path, const std::optional<std::string>& text);

  /// When all is written.
  void finish() const;

  const FileLock& file_lock() const override { return file_lock_; }
  bool synced() const override { return synced_; }
  void check_unchanged() const override;
  void publish() override;
  void withdraw() noexcept override;

 private:
  /// It exchanges what two names lead to, either of which may be nothing. So it is its own reverse.
  struct Step {
    std::filesystem::path ours;
    std::filesystem::path theirs;
    std::optional<Stamp> found = Stamp::of(theirs);
  };

  std::filesystem::path final_path(const std::filesystem::path& path) const;
  int take(const Step& step) const;

  const FileLock& file_lock_;
  std::string name_;
  bool synced_;
  std::vector<Step> steps_;
  std::size_t taken_ = 0;
};

/// Waits until all that has been written to a folder's file system is on the disk, which is far
/// quicker than asking for each of many files.
void sync_file_system(const std::filesystem::path& folder, const std::string& name);

}  // namespace headrace::io
