#include "io/commit/pending_file.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "core/errors.hpp"
#include "core/geometry/shape.hpp"
#include "io/commit/new_file.hpp"
#include "io/commit/renaming.hpp"
#include "io/store/local.hpp"
#include "io/store/tree.hpp"

namespace headrace::io {

namespace fs = std::filesystem;

PendingFile::PendingFile(const FileLock& file_lock, const File* old, bool sync)
    : file_lock_(file_lock),
      old_(old),
      name_(printable(file_lock.path().string())),
      old_stamp_(old != nullptr ? std::optional(Stamp(old->status())) : std::nullopt),
      synced_(sync || old != nullptr),
      file_(create_file(file_lock.temporary(), old, name_)) {}

bool PendingFile::clone() { return ::ioctl(file_.descriptor(), FICLONE, old_->descriptor()) == 0; }

void PendingFile::copy(const std::stop_token& stop) {
  for (off_t done = 0; done < old_stamp_->bytes;) {
    if (stop.stop_requested()) throw Cancelled();
    const auto sent = ::sendfile(file_.descriptor(), old_->descriptor(), &done, 16 * MiB);
    if (sent == 0 || (sent < 0 && errno != EINTR))
      fail<ResourceError>("{}: cannot be copied: {}", name_,
                          sent == 0 ? "it has shrunk" : system_message(errno));
  }
}

void complete(File& file, const fs::path& path, ResumableFile* kept, bool synced) {
  auto& whole = kept != nullptr ? kept->unite(file, path) : file;
  if (synced) whole.sync();
  whole.close();
}

void PendingFile::check_unchanged() const {
  if (Stamp::of(file_lock_.path()) != old_stamp_) {
    fail<ResourceError>("{} was written by another program meanwhile, and is left as that left it",
                        name_);
  }
}

void PendingFile::publish() {
  const auto& [from, to] = std::tie(file_lock_.temporary(), file_lock_.path());
  check_unchanged();
  if ((old_ != nullptr ? exchange(from, to) : rename_to_new(from, to)) != 0)
    fail<ResourceError>("{}: cannot be put in place: {}", name_, system_message(errno));
  if (!synced_) return;
  try {
    sync_folder(folder_of(to), name_);
  } catch (const Error&) {
    withdraw();
    throw;
  }
}

void PendingFile::withdraw() noexcept {
  if (old_ != nullptr) {
    exchange(file_lock_.temporary(), file_lock_.path());
    return;
  }
  // Under the temporary name it takes its shards with it.
  std::ignore = ::link(file_lock_.path().c_str(), file_lock_.temporary().c_str());
  ::unlink(file_lock_.path().c_str());
}

std::optional<File> open_to_replace(const fs::path& path) {
  const auto name = printable(path.string());
  std::error_code absent;
  const auto status = fs::status(path, absent);
  if (!exists(status)) return std::nullopt;
  if (!is_regular_file(status)) fail<ProgramError>("{} exists and is not a file", name);
  constexpr auto writable =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  if ((status.permissions() & writable) == fs::perms::none ||
      ::access(path.c_str(), R_OK | W_OK) != 0)
    fail<ResourceError>("{} is read-only; choose another file", name);
  return open_to_read(path);
}

fs::path follow_links(fs::path path) {
  std::error_code absent;
  for (int links = 0; fs::is_symlink(path, absent); ++links) {
    if (links == 40) fail<ProgramError>("{}: {}", printable(path.string()), system_message(ELOOP));
    path = without_last_slashes(path.parent_path() / fs::read_symlink(path, absent));
  }
  return path;
}

}  // namespace headrace::io
