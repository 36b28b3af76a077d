#pragma once

#include <cstdint>

namespace headrace::exec {

/// The host memory that this process could still take, within the limits of its control groups.
/// File caches count as free.
std::int64_t free_host_bytes();

}  // namespace headrace::exec
