#include "platform/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <vector>

#include <malloc.h>
#include <sys/resource.h>
#include <cstring>
#include "core/geometry/shape.hpp"

namespace headrace::platform {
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

std::optional<std::int64_t> slurm_number(const char* name) {
  const char* text = std::getenv(name);
  const auto number = text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
  return number > 0 && number < 1 << 30 ? std::optional<std::int64_t>(number) : std::nullopt;
}

/// The processes that share what the host and Slurm grant: the ranks on it, or else the tasks that
/// srun has started on it. Their list is like "4(x2),3", which stands for 4, 4 and 3.
std::int64_t sharers_of(const Host& host) {
  const char* list = std::getenv("SLURM_STEP_TASKS_PER_NODE");
  std::int64_t tasks = 1;
  for (auto nodes = slurm_number("SLURM_NODEID").value_or(0); list != nullptr && nodes >= 0;) {
    char* end = nullptr;
    tasks = std::strtoll(list, &end, 10);
    nodes -= std::string_view(end).starts_with("(x") ? std::strtoll(end + 2, &end, 10) : 1;
    list = std::strchr(end, ',');
    if (list != nullptr) ++list;
  }
  return std::max<std::int64_t>(host.ranks, std::min<std::int64_t>(tasks, 1 << 20));
}

/// For each of them.
std::optional<std::int64_t> slurm_cores(const Host& host) {
  if (const auto each = slurm_number("SLURM_CPUS_PER_TASK")) return each;
  const auto all = slurm_number("SLURM_CPUS_ON_NODE");
  return all ? std::optional(std::max<std::int64_t>(1, *all / sharers_of(host))) : std::nullopt;
}

/// The folders of the process's groups and their ancestors, each of which may have a limit: those
/// of version 2, and those of one controller of version 1.
std::vector<fs::path> groups_of(const Host& host, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups(host.root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto first = line.find(':') + 1;
    const auto second = line.find(':', first);
    const auto names = line.substr(first, second - first);
    if (!names.empty() && (',' + names + ',').find(',' + controller + ',') == std::string::npos)
      continue;
    for (auto group = fs::path(line.substr(second + 1)).relative_path();;
         group = group.parent_path()) {
      folders.push_back(host.root / "sys/fs/cgroup" / names / group);
      if (group.empty()) break;
    }
  }
  return folders;
}

}  // namespace

std::optional<std::int64_t> free_address_bytes() {
  std::optional<std::int64_t> room;
  for (const auto& [resource, used] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    struct rlimit limit {};
    if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur > INT64_MAX) continue;
    const auto left = static_cast<std::int64_t>(limit.rlim_cur) -
                      read_number("/proc/self/status", used).value_or(0) * KiB;
    room = std::clamp<std::int64_t>(left, 0, room.value_or(INT64_MAX));
  }
  return room;
}

int affordable_threads(int wanted) {
  const auto room = free_address_bytes();
  if (!room) return wanted;
  // Otherwise the C library maps 64 MiB for each thread's heap, until nothing is left for a stack.
  static const int arenas = ::mallopt(
      M_ARENA_MAX, static_cast<int>(std::clamp<std::int64_t>(*room / (512 * MiB), 1, 1024)));
  static_cast<void>(arenas);
  return static_cast<int>(std::clamp<std::int64_t>(*room / (64 * MiB), 1, wanted));
}

std::int64_t free_host_bytes(const Host& host) {
  const auto available = read_number(host.root / "proc/meminfo", "MemAvailable:");
  auto room = available ? *available * KiB : ::sysconf(_SC_AVPHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  for (const auto& group : groups_of(host, "memory")) {
    // Beside each limit, the key in memory.stat of what cannot be dropped.
    for (const auto& [file, used] : {std::pair("memory.max", "anon"),
                                     {"memory.high", "anon"},
                                     {"memory.limit_in_bytes", "total_rss"}}) {
      if (const auto limit = read_number(group / file))
        room = std::min(room, *limit - read_number(group / "memory.stat", used).value_or(0));
    }
  }
  if (const auto mib = slurm_number("SLURM_MEM_PER_NODE")) room = std::min(room, *mib * MiB);
  room = std::max<std::int64_t>(room, 0) / sharers_of(host);
  // Libraries, stacks and heaps take many addresses that they never touch.
  if (const auto addresses = free_address_bytes()) room = std::min(room, *addresses / 2);
  const auto mib = slurm_number("SLURM_MEM_PER_CPU");
  return mib ? std::min(room / MiB, *mib * slurm_cores(host).value_or(1)) * MiB : room;
}

std::int64_t last_cache_bytes(const Host& host) {
  return std::max(0L, ::sysconf(_SC_LEVEL3_CACHE_SIZE)) / host.ranks;
}

std::size_t descriptor_limit() {
  struct rlimit limit {};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

int usable_cores(int allowed, const Host& host) {
  auto cores = std::min<std::int64_t>(allowed, slurm_cores(host).value_or(allowed));
  for (const auto& group : groups_of(host, "cpu")) {
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      quota = read_number(group / "cpu.cfs_quota_us").value_or(0);
      period = read_number(group / "cpu.cfs_period_us").value_or(0);
    }
    if (quota > 0 && period > 0)
      cores = std::min(cores, ceil_div(quota, period * sharers_of(host)));
  }
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

}  // namespace headrace::platform
