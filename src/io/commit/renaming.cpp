#include "io/commit/renaming.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "io/commit/shard_folders.hpp"

namespace headrace::io {

namespace fs = std::filesystem;

namespace {

int rename_file(const fs::path& from, const fs::path& to, unsigned flags) {
  return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags);
}

/// NFS lacks the flags of renameat2.
bool lacks_flags(int status) {
  return status != 0 && (errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP);
}

constexpr const char* set_aside = "aside";
constexpr const char* its_home = "home";  ///< A link.

}  // namespace

int exchange(const fs::path& temporary, const fs::path& name) {
  const int status = rename_file(temporary, name, RENAME_EXCHANGE);
  if (!lacks_flags(status)) return status;
  const auto spare = spare_name(temporary);
  const bool linked = ::link(name.c_str(), spare.c_str()) == 0;
  if (::rename(temporary.c_str(), name.c_str()) != 0) return -1;
  if (linked) ::rename(spare.c_str(), temporary.c_str());
  return 0;
}

int rename_to_new(const fs::path& from, const fs::path& to) {
  const int status = rename_file(from, to, RENAME_NOREPLACE);
  if (!lacks_flags(status)) return status;
  if (::link(from.c_str(), to.c_str()) == 0) return 0;
  return errno == EEXIST ? -1 : ::rename(from.c_str(), to.c_str());
}

int exchange_folders(const fs::path& temporary, const fs::path& name, const fs::path& workshop) {
  const int status = rename_file(temporary, name, RENAME_EXCHANGE);
  if (!lacks_flags(status)) return status;
  const auto [aside, home] = std::pair(workshop / set_aside, workshop / its_home);
  ::unlink(home.c_str());
  if (::symlink(name.lexically_relative(workshop.parent_path()).c_str(), home.c_str()) != 0 ||
      ::rename(name.c_str(), aside.c_str()) != 0)
    return -1;
  if (::rename(temporary.c_str(), name.c_str()) == 0)
    return ::rename(aside.c_str(), temporary.c_str());
  const int cause = errno;
  ::rename(aside.c_str(), name.c_str());
  errno = cause;
  return -1;
}

void remove_workshop(const fs::path& workshop) noexcept {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(workshop, error))) return;
  if (const auto aside = workshop / set_aside; fs::exists(aside, error)) {
    const auto home = workshop.parent_path() / fs::read_symlink(workshop / its_home, error);
    if (!fs::exists(home, error) && ::rename(aside.c_str(), home.c_str()) != 0) return;
  }
  fs::remove_all(workshop, error);
}

}  // namespace headrace::io
