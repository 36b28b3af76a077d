#include "storage/pending_file.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cstdio>

#include "core/errors.hpp"
#include "core/shape.hpp"
#include "storage/new_file.hpp"

namespace headrace::storage {
namespace {

namespace fs = std::filesystem;

int rename_file(const fs::path& from, const fs::path& to, unsigned flags) {
  return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags);
}

}  // namespace

PendingFile::PendingFile(const Claim& claim, const File* old, bool sync)
    : claim_(claim),
      old_(old),
      name_(printable(claim.path().string())),
      old_stamp_(old != nullptr ? std::optional(Stamp(old->status())) : std::nullopt),
      synced_(sync || old != nullptr),
      file_(create_file(claim.temporary(), old, name_)) {}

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

void complete(File& file, const fs::path& path, KeptFile* kept, bool synced) {
  if (kept != nullptr) kept->replace(file, path);
  auto& whole = kept != nullptr ? *kept->file : file;
  if (synced) whole.sync();
  whole.close();
}

void PendingFile::publish() {
  const auto& [from, to] = std::tie(claim_.temporary(), claim_.path());
  if (Stamp::of(to) != old_stamp_) {
    fail<ResourceError>("{} was written by another program meanwhile, and is left as that left it",
                        name_);
  }
  int status = rename_file(from, to, old_ != nullptr ? RENAME_EXCHANGE : RENAME_NOREPLACE);
  // NFS lacks these flags, but its links also refuse a name that is taken.
  if (status != 0 && (errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP)) {
    if (old_ == nullptr) status = ::link(from.c_str(), to.c_str());
    if (old_ != nullptr || (status != 0 && errno != EEXIST))
      status = ::rename(from.c_str(), to.c_str());
  }
  if (status != 0)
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
    rename_file(claim_.temporary(), claim_.path(), RENAME_EXCHANGE);
    return;
  }
  // Under the temporary name it takes its shards with it.
  std::ignore = ::link(claim_.path().c_str(), claim_.temporary().c_str());
  ::unlink(claim_.path().c_str());
}

fs::path follow_links(fs::path path) {
  std::error_code absent;
  for (int links = 0; fs::is_symlink(path, absent); ++links) {
    if (links == 40) fail<ProgramError>("{}: {}", printable(path.string()), system_message(ELOOP));
    path = path.parent_path() / fs::read_symlink(path, absent);
  }
  return path;
}

}  // namespace headrace::storage
