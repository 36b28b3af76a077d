#include "io/store/readable.hpp"

#include <fcntl.h>
#include <sys/uio.h>

#include <array>
#include <cstring>

namespace headrace::io {
namespace {

/// What direct reads must be aligned to, in the file and in memory, on any disk.
constexpr std::int64_t sector_bytes = 4 * KiB;
/// Shorter reads gain more from the system's reading ahead.
constexpr std::int64_t least_direct_bytes = 64 * KiB;

std::string link_to(const File& file) {
  return "/proc/self/fd/" + std::to_string(file.descriptor());
}

/// A description of its own, since flags and advice belong to that.
std::optional<File> reopened(const File& file, int flags) {
  const auto link = link_to(file);
  const int descriptor = ::open(link.c_str(), O_RDONLY | O_CLOEXEC | flags);
  return descriptor < 0 ? std::nullopt : std::optional(File(descriptor, link));
}

/// The sectors go to the aligned middle of `to`, and those that are left over to the stack. Moving
/// them into place takes a small part of the time that a disk does. False if it failed in any way.
bool read_direct(const File& direct, std::int64_t offset, std::span<std::byte> to) {
  const auto lead = offset % sector_bytes;
  const auto address = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(to.data()));
  const auto skipped = round_up(address, sector_bytes) - address;
  const auto middle = (std::ssize(to) - skipped) / sector_bytes * sector_bytes;
  alignas(sector_bytes) std::array<std::byte, 3 * sector_bytes> spill;
  const auto spilled = lead + std::ssize(to) - middle;
  const std::array into{
      iovec{&to[skipped], static_cast<std::size_t>(middle)},
      iovec{spill.data(), static_cast<std::size_t>(round_up(spilled, sector_bytes))}};
  if (::preadv(direct.descriptor(), into.data(), into.size(), offset - lead) < middle + spilled)
    return false;
  std::memmove(to.data(), &to[skipped + lead], middle - lead);
  std::memcpy(to.data() + middle - lead, spill.data(), spilled);
  return true;
}

}  // namespace

std::filesystem::path Readable::present_path() const {
  return std::filesystem::read_symlink(link_to(file_));
}

void Readable::read(std::int64_t offset, std::span<std::byte> to, Route route) const {
  if (route == Route::direct && std::ssize(to) >= least_direct_bytes) {
    std::call_once(opening_, [this] {
      if (auto file = reopened(file_, O_DIRECT)) direct_.emplace(std::move(*file));
    });
    if (direct_ && read_direct(*direct_, offset, to)) return;
  }
  file_.read(offset, to);
}

// Not mincore, which calls everything cached in a file that the user may not write.
bool Readable::is_cached(std::int64_t offset) const {
  const auto probe = reopened(file_, 0);
  if (!probe) return true;
  ::posix_fadvise(probe->descriptor(), 0, 0, POSIX_FADV_RANDOM);
  char byte = 0;
  const iovec into{&byte, 1};
  return ::preadv2(probe->descriptor(), &into, 1, offset, RWF_NOWAIT) >= 0 || errno != EAGAIN;
}

}  // namespace headrace::io
