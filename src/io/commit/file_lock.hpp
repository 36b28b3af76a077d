// The right to replace a file, which one run has at a time.
//
// Beside FILE lies .FILE.headrace-lock, which its run keeps locked. It names the host, the process
// and the temporary file, so that whoever next gets the lock can remove what a killed run left.
// Nothing else is ever removed. Where the file system has no locks, the one who made the file has
// the lock, for as long as that process lives.
//
// Some file systems keep each host's locks apart, and do not say so. So the holder also touches the
// file every second, and a run on another host waits until that has stopped.
#pragma once

#include <chrono>
#include <functional>

#include "io/commit/heartbeat.hpp"
#include "io/store/file.hpp"

namespace headrace::io {

std::string this_host();

class FileLock {
 public:
  /// While another run has the lock, calls `wait`, which may throw, and tries again. The path
  /// must not be a symbolic link. Throws ResourceError.
  FileLock(std::filesystem::path path, const std::function<void()>& wait);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  /// Removes the temporary file too, and the shards that are no longer needed.
  ~FileLock();

  const std::filesystem::path& path() const { return path_; }
  /// A hidden name beside the file, which nobody else uses.
  const std::filesystem::path& temporary() const { return temporary_; }

 private:
  bool try_to_take();
  /// Whether it has been left untouched for too long, going by this look and the earlier ones.
  bool is_abandoned(const File& lock, bool is_empty);

  std::filesystem::path path_;
  std::filesystem::path lock_path_;
  std::filesystem::path temporary_;
  std::optional<File> lock_;
  std::optional<Stamp> watched_;
  std::chrono::steady_clock::time_point watched_since_;
  std::optional<Heartbeat> heartbeat_;
};

/// Removes what killed runs left in a folder. It leaves those of other hosts to the next run that
/// locks the same file, since some file systems keep each host's locks apart.
void remove_leftovers(const std::filesystem::path& folder);

}  // namespace headrace::io
