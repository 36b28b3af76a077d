// What this process may take of its host: by its control groups, and by what Slurm has granted.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace headrace::platform {

struct Host {
  std::filesystem::path root = "/";  ///< Of /proc and /sys.
  int ranks = 1;                     ///< Of this job on it, which take equal shares.
};

/// The memory that it could still take. File caches count as free.
std::int64_t free_host_bytes(const Host& host = {});

/// Its share of the processor's third-level cache, or 0 if the system does not tell.
std::int64_t last_cache_bytes(const Host& host = {});

/// How many files it may have open.
std::size_t descriptor_limit();

/// At least one, and no more than `allowed`, which is its share of its affinity mask.
int usable_cores(int allowed, const Host& host = {});

/// What the process may still map, if `ulimit -v` or `ulimit -d` limits that.
std::optional<std::int64_t> free_address_bytes();

/// No more than an eighth of that has room for. A thread that cannot start may end the process.
int affordable_threads(int wanted);

}  // namespace headrace::platform
