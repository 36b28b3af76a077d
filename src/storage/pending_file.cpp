#include "storage/pending_file.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "core/errors.hpp"
#include "core/shape.hpp"

namespace headrace::storage {
namespace {

namespace fs = std::filesystem;

File create(const fs::path& path, mode_t mode, const std::string& name) {
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) fail<ResourceError>("{}: cannot be created: {}", name, system_message(errno));
  return {descriptor, name};
}

/// Access lists are among them. Those that only the system may set are its own business.
void copy_extended_attributes(int from, int to) {
  std::vector<char> names(64 * KiB);
  std::vector<char> value(64 * KiB);
  ::fremovexattr(to, "system.posix_acl_access");  // It came from the folder.
  const auto end = ::flistxattr(from, names.data(), names.size());
  for (const char* name = names.data(); name - names.data() < end; name += std::strlen(name) + 1) {
    const auto size = ::fgetxattr(from, name, value.data(), value.size());
    if (size >= 0) ::fsetxattr(to, name, value.data(), size, 0);
  }
}

void copy_permissions(const File& from, const File& to, std::string_view name) {
  const auto old = from.status();
  const auto now = to.status();
  // Only root can give a file away, but its group must stay, or others would gain its rights.
  if (::fchown(to.descriptor(), old.st_uid, old.st_gid) != 0 && now.st_gid != old.st_gid &&
      ::fchown(to.descriptor(), now.st_uid, old.st_gid) != 0) {
    fail<ResourceError>("{}: its group cannot be kept: {}", name, system_message(errno));
  }
  copy_extended_attributes(from.descriptor(), to.descriptor());
  if (to.status().st_mode != old.st_mode && ::fchmod(to.descriptor(), old.st_mode & 07777) != 0)
    fail<ResourceError>("{}: its permissions cannot be kept: {}", name, system_message(errno));
}

int rename_file(const fs::path& from, const fs::path& to, unsigned flags) {
  return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags);
}

}  // namespace

PendingFile::PendingFile(const Claim& claim, const File* old)
    : claim_(claim),
      old_(old),
      name_(printable(claim.path().string())),
      old_stamp_(old != nullptr ? std::optional(Stamp(old->status())) : std::nullopt),
      file_(create(claim.temporary(), old != nullptr ? 0600 : 0666, name_)) {
  if (old != nullptr) copy_permissions(*old, file_, name_);
}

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

void PendingFile::finish(bool sync) {
  synced_ = sync || old_ != nullptr;
  if (synced_) file_.sync();
  file_.close();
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
  const File folder(::open(folder_of(to).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), name_);
  try {
    if (folder.descriptor() >= 0) folder.sync();
  } catch (const Error&) {
    withdraw();
    throw;
  }
}

void PendingFile::withdraw() noexcept {
  if (old_ == nullptr) ::unlink(claim_.path().c_str());
  if (old_ != nullptr) rename_file(claim_.temporary(), claim_.path(), RENAME_EXCHANGE);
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
