#include "io/store/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <utility>

#include <algorithm>
#include <vector>
#include "core/errors.hpp"

namespace headrace::io {

Stamp::Stamp(const struct stat& status)
    : device(status.st_dev),
      inode(status.st_ino),
      bytes(status.st_size),
      changed_seconds(status.st_mtim.tv_sec),
      changed_nanoseconds(status.st_mtim.tv_nsec),
      has_a_name(status.st_nlink > 0) {}

std::optional<Stamp> Stamp::of(const std::filesystem::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(Stamp(status)) : std::nullopt;
}

std::string Stamp::identity() const {
  return fmt::format("{}:{}:{}.{}", inode, bytes, changed_seconds, changed_nanoseconds);
}

Locking try_lock(int descriptor, Sharing sharing) {
  while (::flock(descriptor, (sharing == Sharing::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
    if (errno != EINTR) return errno == EWOULDBLOCK ? Locking::refused : Locking::unsupported;
  }
  return Locking::taken;
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

struct stat File::status() const {
  struct stat result {};
  if (::fstat(descriptor_, &result) != 0) fail<InputError>("{}: {}", name_, system_message(errno));
  return result;
}

void File::read(std::int64_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const auto done = ::pread(descriptor_, to.data(), to.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) throw InputError(system_message(errno));
    if (done == 0) fail<InputError>("the file is truncated before byte {}", offset);
    offset += done;
    to = to.subspan(done);
  }
}

void File::write(std::int64_t offset, std::span<const std::byte> from) const {
  while (!from.empty()) {
    const auto done = ::pwrite(descriptor_, from.data(), from.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_to_write(errno);
    offset += done;
    from = from.subspan(done);
  }
}

void File::reserve(std::int64_t bytes) const {
  // Not posix_fallocate, which writes the whole file where the file system cannot reserve.
  if (bytes > 0 && ::fallocate(descriptor_, 0, 0, bytes) != 0 && errno != EOPNOTSUPP &&
      errno != ENOSYS && errno != EINTR) {
    fail_to_write(errno);
  }
}

void File::sync() const {
  // EINVAL is the answer of a file system that has nothing to sync with.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail_to_write(errno);
}

void File::hand_over(std::int64_t bytes) const {
  reserve(bytes);
  if (status().st_size < bytes && ::ftruncate(descriptor_, bytes) != 0) fail_to_write(errno);
  sync();
  ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail_to_write(errno);
}

void File::fail_to_write(int code) const {
  fail<ResourceError>("{}: cannot be written: {}", name_, system_message(code));
}

void copy_bytes(const File& from, std::int64_t from_offset, const File& to, std::int64_t to_offset,
                std::int64_t bytes) {
  std::vector<std::byte> buffer(std::clamp<std::int64_t>(bytes, 0, 1 << 20));
  for (std::int64_t done = 0; done < bytes; done += std::ssize(buffer)) {
    const auto part = std::span(buffer).first(std::min(bytes - done, std::ssize(buffer)));
    try {
      from.read(from_offset + done, part);
    } catch (const InputError& error) {
      fail<ResourceError>("a temporary file cannot be read back: {}", error.what());
    }
    to.write(to_offset + done, part);
  }
}

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

void require_space(const std::filesystem::path& folder, std::int64_t bytes,
                   std::string_view purpose) {
  std::error_code unknown;
  const auto space = std::filesystem::space(folder, unknown);
  if (!unknown && space.capacity > 0 && std::cmp_less(space.available, bytes)) {
    fail<ResourceError>("{} needs {}, but {} has only {} free", purpose, format_bytes(bytes),
                        printable(folder.string()), format_bytes(space.available));
  }
}

}  // namespace headrace::io
