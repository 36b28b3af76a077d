#include "storage/pending_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "core/errors.hpp"

namespace headrace::storage {
namespace {

namespace fs = std::filesystem;

fs::path temporary_name(const fs::path& path) {
  std::random_device random;
  const auto stem = path.filename().string().substr(0, 200);
  return folder_of(path) / fmt::format(".{}.headrace-{:08x}{:08x}", stem, random(), random());
}

File create(const fs::path& temporary, const fs::path& path) {
  PendingFile::require_vacant(path);
  const int descriptor = ::open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    fail<ResourceError>("{}: cannot be created: {}", printable(path.string()),
                        system_message(errno));
  }
  return {descriptor, printable(path.string())};
}

}  // namespace

PendingFile::PendingFile(fs::path path)
    : path_(std::move(path)), temporary_(temporary_name(path_)), file_(create(temporary_, path_)) {}

PendingFile::~PendingFile() { ::unlink(temporary_.c_str()); }

void PendingFile::require_vacant(const fs::path& path) {
  std::error_code absent;
  if (fs::exists(fs::symlink_status(path, absent))) {
    fail<ProgramError>("{} exists; remove it or choose another name", printable(path.string()));
  }
  if (!fs::is_directory(folder_of(path), absent) && absent != std::errc::permission_denied) {
    fail<ProgramError>("{}: its folder does not exist", printable(path.string()));
  }
}

void PendingFile::publish() {
  const char* from = temporary_.c_str();
  int status = ::renameat2(AT_FDCWD, from, AT_FDCWD, path_.c_str(), RENAME_NOREPLACE);
  // NFS lacks that flag, but its links also refuse a name that is taken.
  if (status != 0 && (errno == EINVAL || errno == ENOSYS)) status = ::link(from, path_.c_str());
  if (status != 0) {
    fail<ResourceError>("{}: cannot be put in place: {}", printable(path_.string()),
                        system_message(errno));
  }
}

void PendingFile::withdraw() noexcept { ::unlink(path_.c_str()); }

}  // namespace headrace::storage
