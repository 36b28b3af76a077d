// nvCOMP's batched decompression. The library is optional, and loaded on first use.
#pragma once

#include <span>

#include "backends/cuda/runtime/driver.hpp"
#include "core/types/coding.hpp"

namespace headrace::cuda {

/// Such as "5.1.0". Like the rest, it throws ResourceError if nvCOMP is not installed.
std::string nvcomp_version();

/// Arrays on the device, with an entry for each block.
struct BlockTable {
  const void** from;
  std::size_t* stored_bytes;
  void** to;
  std::size_t* bytes;
  std::size_t* bytes_made;
  int* statuses;  ///< 0 for success.
};

/// What decompressing this many blocks at once needs. It needs no GPU.
std::int64_t decompression_bytes(const Coding& coding, std::int64_t blocks);

void decompress(const Context& context, CUstream stream, const Coding& coding,
                const BlockTable& table, std::int64_t blocks, std::span<std::byte> temporary);

}  // namespace headrace::cuda
