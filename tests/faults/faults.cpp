// Preloaded into the command, this makes a healthy file system act as others do.
//
//   FAULT_FLOCK=errno   has no locks
//   FAULT_LIKE_NFS=1    cannot clone, and renames only in the plain way
//   FAULT_READ_ONLY=1   opens nothing for writing
//   FAULT_WRITES=n      is full after that many writes
//   FAULT_SYNC=errno    cannot sync
//   FAULT_HOST=n        is that of another host, whose locks are its own
//   FAULT_KILL=n        has the process killed after that many of the calls below
//   FAULT_SIGNAL=n      with that signal, and not SIGKILL
//   FAULT_DATED=t       gives each file that was last changed at that second its size as its inode,
//                       so that a copy of a stored sample's input is still the same input
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <sys/stat.h>
#include <sys/utsname.h>
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

/// -1 if it is not set.
int setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? -1 : std::atoi(text);
}

void die_if_due() {
  static std::atomic<int> calls = 0;
  const int most = setting("FAULT_KILL");
  const int call = calls++;
  if (most < 0 || call < most) return;
  const int signal = setting("FAULT_SIGNAL") > 0 ? setting("FAULT_SIGNAL") : SIGKILL;
  if (call == most) ::kill(::getpid(), signal);
  // However busy the machine, the run must not end before the thread that awaits it has heard.
  sigset_t pending;
  do {
    ::usleep(2000);
    ::sigpending(&pending);
  } while (sigismember(&pending, signal) != 0);
}

/// A GPU's driver makes hundreds of calls on such paths as it starts, and they do not count.
bool is_system_path(std::string_view path) {
  return path.starts_with("/dev/") || path.starts_with("/proc/") || path.starts_with("/sys/");
}

/// Fails with `error`, unless that is not positive.
template <class... Arguments>
long call(int error, long number, Arguments... arguments) {
  die_if_due();
  if (error <= 0) return ::syscall(number, arguments...);
  errno = error;
  return -1;
}

int disk_error() {
  static std::atomic<int> writes = 0;
  const int most = setting("FAULT_WRITES");
  return most >= 0 && writes++ >= most ? ENOSPC : 0;
}

int nfs_error(int error) { return setting("FAULT_LIKE_NFS") > 0 ? error : 0; }

int with_lasting_inode(long result, struct stat* status) {
  if (result == 0 && status->st_mtime == setting("FAULT_DATED")) status->st_ino = status->st_size;
  return static_cast<int>(result);
}

}  // namespace

extern "C" {

int fstat(int file, struct stat* status) {
  return with_lasting_inode(::syscall(SYS_fstat, file, status), status);
}

int stat(const char* path, struct stat* status) {
  return with_lasting_inode(::syscall(SYS_newfstatat, AT_FDCWD, path, status, 0), status);
}

int gethostname(char* name, size_t size) {
  utsname system{};
  ::uname(&system);
  const char* other = std::getenv("FAULT_HOST");
  std::snprintf(name, size, "%s", other != nullptr ? other : system.nodename);
  return 0;
}

int flock(int file, int operation) {
  if (setting("FAULT_HOST") >= 0) return 0;
  return static_cast<int>(call(setting("FAULT_FLOCK"), SYS_flock, file, operation));
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  return static_cast<int>(
      call(nfs_error(EINVAL), SYS_renameat2, from_folder, from, to_folder, to, flags));
}

int ioctl(int file, unsigned long request, void* argument) {
  return static_cast<int>(request == FICLONE
                              ? call(nfs_error(EOPNOTSUPP), SYS_ioctl, file, request, argument)
                              : ::syscall(SYS_ioctl, file, request, argument));
}

int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const auto mode = va_arg(rest, mode_t);
  va_end(rest);
  if (is_system_path(path))
    return static_cast<int>(::syscall(SYS_openat, AT_FDCWD, path, flags, mode));
  const bool refused = setting("FAULT_READ_ONLY") > 0 && (flags & O_ACCMODE) != O_RDONLY;
  return static_cast<int>(call(refused ? EROFS : 0, SYS_openat, AT_FDCWD, path, flags, mode));
}

ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
  return call(disk_error(), SYS_pwrite64, file, data, size, offset);
}

ssize_t pwrite64(int file, const void* data, size_t size, off64_t offset) {
  return pwrite(file, data, size, offset);
}

ssize_t sendfile(int to, int from, off_t* offset, size_t size) {
  return call(disk_error(), SYS_sendfile, to, from, offset, size);
}

int unlink(const char* path) { return static_cast<int>(call(0, SYS_unlinkat, AT_FDCWD, path, 0)); }

int fsync(int file) {
  return static_cast<int>(call(std::max(disk_error(), setting("FAULT_SYNC")), SYS_fsync, file));
}

}  // extern "C"
