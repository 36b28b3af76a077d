// What decoding and encoding share on the host.
#pragma once

#include <array>

#include "backends/cuda/runtime/driver.hpp"
#include "graph/kernel.hpp"

namespace headrace::cuda {

template <class T>
std::int64_t word_of(T* address) {
  return reinterpret_cast<std::intptr_t>(address);
}

/// Arrays on the device, with an entry for each block, as nvCOMP takes them.
struct BlockTable {
  static std::int64_t column_bytes(std::int64_t blocks) {
    return round_up(8 * blocks, graph::buffer_alignment);
  }
  static std::int64_t bytes_for(std::int64_t blocks) { return 6 * column_bytes(blocks); }

  BlockTable(std::byte* memory, std::int64_t blocks)
      : from(reinterpret_cast<const void**>(memory)),
        stored_bytes(reinterpret_cast<std::size_t*>(memory + column_bytes(blocks))),
        to(reinterpret_cast<void**>(memory + 2 * column_bytes(blocks))),
        bytes(reinterpret_cast<std::size_t*>(memory + 3 * column_bytes(blocks))),
        bytes_made(reinterpret_cast<std::size_t*>(memory + 4 * column_bytes(blocks))),
        statuses(reinterpret_cast<int*>(memory + 5 * column_bytes(blocks))) {}

  void append_to(std::vector<std::int64_t>& words) const {
    words.insert(words.end(), {word_of(from), word_of(stored_bytes), word_of(to), word_of(bytes),
                               word_of(bytes_made), word_of(statuses)});
  }

  const void** from;
  std::size_t* stored_bytes;
  void** to;
  std::size_t* bytes;       ///< Decoded.
  std::size_t* bytes_made;  ///< By decoding.
  int* statuses;            ///< 0 for success.
};

inline void launch(const Context& context, CUstream stream, CUfunction function,
                   std::vector<std::int64_t>& words, std::array<std::int64_t, 3> grid,
                   int threads) {
  void* arguments = words.data();
  context.call("launch a kernel", &Driver::cuLaunchKernel, function, grid[0], grid[1], grid[2],
               threads, 1, 1, 0, stream, &arguments, nullptr);
}

}  // namespace headrace::cuda
