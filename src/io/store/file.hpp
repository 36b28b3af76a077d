#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace headrace::io {

/// What tells one state of a file from another.
struct Stamp {
  explicit Stamp(const struct stat& status);
  /// Nothing if there is no such file.
  static std::optional<Stamp> of(const std::filesystem::path& path);
  bool operator==(const Stamp&) const = default;
  /// What renaming keeps, and all hosts agree on. The inode alone may go to another file.
  std::string identity() const;

  std::uint64_t device;
  std::uint64_t inode;
  std::int64_t bytes;
  std::int64_t changed_seconds;
  std::int64_t changed_nanoseconds;
  bool has_a_name;
};

enum class Sharing : std::uint8_t { shared, exclusive };
enum class Locking : std::uint8_t { taken, refused, unsupported };

/// Takes the kind of lock that libhdf5 does, until the file is closed. It does not wait.
Locking try_lock(int descriptor, Sharing sharing);

/// Owns a descriptor. Any number of threads may read and write at once.
class File {
 public:
  /// `name` is for messages.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  struct stat status() const;

  /// Throws InputError, whose message leaves it to the caller to say what was being read.
  void read(std::int64_t offset, std::span<std::byte> to) const;
  /// These throw ResourceError.
  void write(std::int64_t offset, std::span<const std::byte> from) const;
  void reserve(std::int64_t bytes) const;
  void sync() const;
  /// Before other hosts write to it: makes it at least this long, and drops its pages from this
  /// host's cache, where NFS would take them for current.
  void hand_over(std::int64_t bytes) const;
  /// Some file systems report a failed write only now.
  void close();

 private:
  [[noreturn]] void fail_to_write(int code) const;

  int descriptor_;
  std::string name_;
};

/// By plain reads and writes, which every file system has. Throws ResourceError.
void copy_bytes(const File& from, std::int64_t from_offset, const File& to, std::int64_t to_offset,
                std::int64_t bytes);

/// The folder that holds `path`, which is never empty.
std::filesystem::path folder_of(const std::filesystem::path& path);

/// Throws ResourceError unless the folder's file system has this much room.
void require_space(const std::filesystem::path& folder, std::int64_t bytes,
                   std::string_view purpose);

}  // namespace headrace::io
