#include "exec/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

#include "core/shape.hpp"

namespace headrace::exec {
namespace {

namespace fs = std::filesystem;

/// The number after `key` in a file of words, or the first word if there is no key.
std::optional<std::int64_t> read_number(const fs::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct Controller {
  const char* root;
  const char* limit;
  const char* used;  ///< The key in memory.stat of memory that cannot be dropped.
};

/// Each ancestor of a group may have a limit of its own.
std::int64_t room_in(const Controller& controller, fs::path group, std::int64_t room) {
  for (;; group = group.parent_path()) {
    const auto folder = controller.root / group;
    if (const auto limit = read_number(folder / controller.limit)) {
      room =
          std::min(room, *limit - read_number(folder / "memory.stat", controller.used).value_or(0));
    }
    if (group.empty()) return room;
  }
}

}  // namespace

std::int64_t free_host_bytes() {
  const auto available = read_number("/proc/meminfo", "MemAvailable:");
  auto room = available ? *available * KiB : ::sysconf(_SC_AVPHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto group = fs::path(line.substr(line.find(":/") + 1)).relative_path();
    if (line.starts_with("0::"))
      room = room_in({"/sys/fs/cgroup", "memory.max", "anon"}, group, room);
    if (line.find(":memory:") != std::string::npos) {
      room = room_in({"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"}, group, room);
    }
  }
  return std::max<std::int64_t>(room, 0);
}

}  // namespace headrace::exec
