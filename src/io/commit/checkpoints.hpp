// A run's checkpoints, and the files that they refer to. docs/batch.md gives the format.
//
// A checkpoint is quick to write, as nothing is synced for it. So it is trusted only on the same
// host, until that restarts. Now and then one is synced, after all its files, and renamed to say
// so. The last two are kept, and the last that was synced. A file has a random name, so that a
// checkpoint can never take another run's for its own, and goes when no checkpoint needs it. One of
// the files holds the checksums of the others.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "io/commit/record.hpp"
#include "io/commit/resumable_file.hpp"

namespace headrace::io {

/// The folder that keeps what is done of a file: FILE.headrace-resume.
std::filesystem::path resume_folder_of(const std::filesystem::path& file);
/// Each rank but the first has one of its own within that.
std::filesystem::path folder_of_rank(const std::filesystem::path& folder, int rank);
/// Removes it, if it is there, with those of the ranks. Whatever else someone has put in it stays.
void remove_resume_folder(const std::filesystem::path& folder) noexcept;

/// It throws ResourceError.
class Checkpoints {
 public:
  /// The checkpoints are in the first folder, and their files in any. The caller has a lock on it.
  Checkpoints(std::vector<std::filesystem::path> folders, std::string identity);
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;
  /// Leaves nothing, unless there is a checkpoint.
  ~Checkpoints();

  /// What was written to the latest that can be used, or null if there is none at all. Throws
  /// Unsuitable if there are only others.
  Record* load(const std::stop_token& stop = {});
  /// The same for the latest that has at most this number. The later ones go.
  Record* fall_back(std::int64_t most, const std::stop_token& stop = {});
  /// Of the latest, or 0.
  std::int64_t number() const { return written_.empty() ? 0 : written_.back().number; }
  /// Whether that found one.
  bool resumes() const { return loaded_.has_value(); }

  /// The version of its format.
  std::int64_t format() const { return format_; }
  bool has(const std::string& key) const { return files_.contains(key); }
  /// As it was left, or else new. `like` is for `create_file`.
  ResumableFile& file(const std::string& key, const std::filesystem::path& folder,
                      const File* like = nullptr);
  /// Later checkpoints do without it.
  void retire(const std::string& key) { files_.erase(key); }

  /// Nothing else may use the files meanwhile.
  void write(const std::function<void(Record&)>& contents);
  void sync_files() const;
  /// Makes the one that was just written outlast a crash of the host.
  void sync_latest();
  /// Such as the one that was synced before that.
  void remove_unneeded();
  /// Keeps only the latest, which frees the files of the others.
  void forget_earlier();
  void clear() noexcept;

 private:
  struct Written {
    std::int64_t number = 0;
    bool synced = false;
    std::set<std::filesystem::path> files{};

    std::string name() const;
  };

  std::vector<Written> listed() const;
  /// Throws Unsuitable.
  void open(Written& checkpoint);
  /// Whether the files of the one that was just opened hold what was written to them.
  bool are_values_sound(const std::stop_token& stop);
  void save_checksums();

  std::vector<std::filesystem::path> folders_;
  std::string identity_;
  std::map<std::string, ResumableFile> files_;
  std::vector<Written> written_;  ///< The oldest first.
  std::optional<Record> loaded_;
  std::int64_t format_ = 0;
};

}  // namespace headrace::io
