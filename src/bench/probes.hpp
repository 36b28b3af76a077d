// Bare loops, which do one thing as fast as the machine can. Each returns bytes a second.
#pragma once

#include "exec/device.hpp"
#include "io/codecs/chain.hpp"

namespace headrace::measure {

/// Into buffers that stay in the cores' caches.
double cached_read_rate(const std::filesystem::path& file, int threads);

/// Takes the file out of the system's cache. False if it has no disk to go to.
bool evict(const std::filesystem::path& file);
/// The best of a few ways to ask the disk.
double cold_read_rate(const std::filesystem::path& file);

/// To new files in `folder`, with a thread for each.
double write_rate(const std::filesystem::path& folder, std::int64_t bytes, int files);

enum class Way : std::uint8_t { in, out };

/// Of decoding (in) or encoding one chunk over and over, until `bytes` are done.
double codec_rate(const io::FilterChain& pipeline, Way way, io::Bytes chunk, std::int64_t bytes,
                  int threads);

/// Of copies from pinned memory into the device, or out of it.
double bus_rate(exec::Device& device, Way way, std::int64_t bytes);

}  // namespace headrace::measure
