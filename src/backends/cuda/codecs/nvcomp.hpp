// nvCOMP, which decodes LZ4 and zstd, and encodes zstd. The library is optional, and loaded on
// first use.
#pragma once

#include <span>

#include "backends/cuda/codecs/blocks.hpp"
#include "core/types/coding.hpp"

namespace headrace::cuda {

/// Such as "5.1.0". Like the rest, it throws ResourceError if nvCOMP is not installed.
std::string nvcomp_version();

/// What decompressing this many blocks at once needs. It needs no GPU.
std::int64_t decompression_bytes(const Coding& coding, std::int64_t blocks);
void decompress(const Context& context, CUstream stream, const Coding& coding,
                const BlockTable& table, std::int64_t blocks, std::span<std::byte> temporary);

/// The most that a block can become.
std::int64_t compressed_block_bytes(const Coding& coding);
/// What compressing this many needs. Without a GPU it is a guess.
std::int64_t compression_bytes(const Context* context, const Coding& coding, std::int64_t blocks);
void compress(const Context& context, CUstream stream, const Coding& coding,
              const BlockTable& table, std::int64_t blocks, std::span<std::byte> temporary);

}  // namespace headrace::cuda
