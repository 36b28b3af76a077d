#include "io/commit/file_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>
#include <random>
#include <sstream>

#include "core/errors.hpp"
#include "io/commit/shard_folders.hpp"

namespace headrace::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view lock_ending = ".headrace-lock";

/// What a lock file says.
struct Holder {
  pid_t process = 0;
  std::uint64_t token = 0;
  std::string host{};  ///< Empty if it says nothing yet.

  static Holder of(const File& lock) {
    std::array<char, 512> text{};
    Holder holder;
    if (::pread(lock.descriptor(), text.data(), text.size() - 1, 0) <= 0) return holder;
    std::istringstream words(text.data());
    std::getline(words >> holder.process >> holder.token >> std::ws, holder.host);
    return holder;
  }

  bool is_dead() const {
    return host == this_host() && process > 0 && ::kill(process, 0) != 0 && errno == ESRCH;
  }

  fs::path temporary(const fs::path& lock) const {
    const auto& name = lock.native();
    return fmt::format("{}.headrace-{:016x}", name.substr(0, name.size() - lock_ending.size()),
                       token);
  }
};

fs::path lock_path_for(const fs::path& path) {
  // Names have at most 255 bytes.
  auto name = path.filename().string();
  if (name.size() > 200)
    name = fmt::format("{}{:x}", name.substr(0, 200), std::hash<std::string>()(name));
  return folder_of(path) / fmt::format(".{}{}", name, lock_ending);
}

int open_lock(const fs::path& path, int flags) {
  return ::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0666);
}

/// Its holder may have removed it between our opening and our locking.
bool is_still_at(const File& lock, const fs::path& path) {
  const auto named = Stamp::of(path);
  return named && named->inode == lock.status().st_ino;
}

}  // namespace

std::string this_host() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

FileLock::FileLock(fs::path path, const std::function<void()>& wait)
    : path_(std::move(path)), lock_path_(lock_path_for(path_)) {
  while (!try_to_take()) wait();
  std::random_device random;
  const Holder self{::getpid(), std::uint64_t{random()} << 32 | random(), this_host()};
  temporary_ = self.temporary(lock_path_);
  try {
    lock_->write(0, std::as_bytes(std::span<const char>(
                        fmt::format("{} {} {}\n", self.process, self.token, self.host))));
    heartbeat_.emplace(lock_->descriptor());
  } catch (...) {
    ::unlink(lock_path_.c_str());
    throw;
  }
}

bool FileLock::is_abandoned(const File& lock, bool is_empty) {
  const auto now = std::chrono::steady_clock::now();
  const Stamp stamp(lock.status());
  if (std::exchange(watched_, stamp) != stamp) watched_since_ = now;
  // The hosts' clocks may differ, so even a file that looks old is watched for a few beats.
  const bool looks_old = is_empty || std::time(nullptr) - stamp.changed_seconds > 60;
  return now - watched_since_ > std::chrono::seconds(looks_old ? 3 : 30);
}

bool FileLock::try_to_take() {
  const auto name = printable(path_.string());
  while (true) {
    int descriptor = open_lock(lock_path_, O_CREAT | O_EXCL);
    const bool ours = descriptor >= 0;
    const bool existed = !ours && errno == EEXIST;
    if (existed) descriptor = open_lock(lock_path_, 0);
    if (descriptor < 0 && existed && errno == ENOENT) continue;
    if (descriptor < 0)
      fail<ResourceError>("{}: cannot be created: {}",
                          existed ? printable(lock_path_.string()) : name, system_message(errno));
    File lock(descriptor, name);
    if (ours) ::fchmod(descriptor, 0666);  // The next run may be a colleague's.

    const auto outcome = try_lock(descriptor, Sharing::exclusive);
    // Whoever has locked our new file is only looking, and will not find it abandoned.
    if (outcome == Locking::refused && ours) ::unlink(lock_path_.c_str());
    if (outcome == Locking::refused) return false;
    const auto holder = Holder::of(lock);
    // In this order, since a holder that ends well removes the file and then dies.
    const bool dead = holder.is_dead();
    if (!is_still_at(lock, lock_path_)) continue;
    if (!ours && (holder.host == this_host() ? outcome == Locking::unsupported && !dead
                                             : !is_abandoned(lock, holder.host.empty())))
      return false;
    if (!holder.host.empty()) discard_temporary(holder.temporary(lock_path_));
    if (ours || outcome == Locking::taken) {
      lock_.emplace(std::move(lock));
      return true;
    }
    // Without locks, only making the file anew decides between two runs.
    if (::unlink(lock_path_.c_str()) != 0 && errno != ENOENT)
      fail<ResourceError>("{}: cannot be removed: {}", printable(lock_path_.string()),
                          system_message(errno));
  }
}

FileLock::~FileLock() {
  heartbeat_.reset();
  discard_temporary(temporary_);
  // Another host takes over from a run that has been suspended for long.
  try {
    if (Holder::of(*lock_).temporary(lock_path_) == temporary_ && is_still_at(*lock_, lock_path_))
      ::unlink(lock_path_.c_str());
  } catch (...) {
    return;  // The next run removes it.
  }
}

void remove_leftovers(const fs::path& folder) {
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable), end; entry != end;
       entry.increment(unreadable)) {
    const auto& path = entry->path();
    if (!path.native().ends_with(lock_ending) || !path.filename().native().starts_with('.'))
      continue;
    const File lock(open_lock(path, O_NONBLOCK), printable(path.string()));
    if (lock.descriptor() < 0 || !Holder::of(lock).is_dead()) continue;
    if (try_lock(lock.descriptor(), Sharing::exclusive) == Locking::refused ||
        !is_still_at(lock, path))
      continue;
    discard_temporary(Holder::of(lock).temporary(path));
    ::unlink(path.c_str());
  }
}

}  // namespace headrace::io
