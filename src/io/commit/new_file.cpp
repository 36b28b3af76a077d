#include "io/commit/new_file.hpp"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>

#include "core/errors.hpp"
#include "core/geometry/shape.hpp"

namespace headrace::io {
namespace {

namespace fs = std::filesystem;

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

/// Only root can give a file away, but its group must stay, or others would gain its rights.
void copy_owner(const File& from, const File& to, std::string_view name) {
  const auto old = from.status();
  const auto now = to.status();
  if (::fchown(to.descriptor(), old.st_uid, old.st_gid) != 0 && now.st_gid != old.st_gid &&
      ::fchown(to.descriptor(), now.st_uid, old.st_gid) != 0) {
    fail<ResourceError>("{}: its group cannot be kept: {}", name, system_message(errno));
  }
}

void set_mode(const File& file, mode_t mode, std::string_view name) {
  if ((file.status().st_mode & 07777) != mode && ::fchmod(file.descriptor(), mode) != 0)
    fail<ResourceError>("{}: its permissions cannot be kept: {}", name, system_message(errno));
}

File open_folder(const fs::path& path, const std::string& name) {
  return {::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), name};
}

}  // namespace

File create_file(const fs::path& path, const File* like, const std::string& name) {
  const int descriptor =
      ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, like != nullptr ? 0600 : 0666);
  if (descriptor < 0) fail<ResourceError>("{}: cannot be created: {}", name, system_message(errno));
  File file(descriptor, name);
  if (like != nullptr) copy_permissions(*like, file, name);
  return file;
}

void copy_permissions(const File& from, const File& to, const std::string& name) {
  copy_owner(from, to, name);
  copy_extended_attributes(from.descriptor(), to.descriptor());
  set_mode(to, from.status().st_mode & 07777, name);
}

void create_folder(const fs::path& path, const File* like, const std::string& name) {
  if (::mkdir(path.c_str(), 0777) != 0)
    fail<ResourceError>("{}: cannot be created: {}", name, system_message(errno));
  if (like == nullptr) return;
  const auto folder = open_folder(path, name);
  copy_owner(*like, folder, name);
  set_mode(folder, (like->status().st_mode & 0666) | 0711, name);
}

void sync_folder(const fs::path& path, const std::string& name) {
  if (const auto folder = open_folder(path, name); folder.descriptor() >= 0) folder.sync();
}

}  // namespace headrace::io
