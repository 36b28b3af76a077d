// A GPU's program, before a dialect has made it the text for one compiler.
//
// Its text, like the .inc files of `ops` and of skeletons/, is the part of C++ that
// opencl/dialect.hpp describes. Every dialect adds the scalar code, and these:
//
//   HR_GLOBAL, HR_LOCAL   Say that a pointer is to the device's memory, or to that of a block.
//   HR_VECTOR             Unrolls a short loop, of which a CPU would rather make one vector.
//   HR_TABLE              Starts the definition of a constant array.
//   thread_index(), block_threads(), block_index(), block_count(), split_index(), split_count()
//                         A launch has block_count() by split_count() blocks.
//   sync_block()          Waits for the threads of the block, and for what they have written.
//   sync_lanes()          The same, but it need only wait for those that run in step with this one.
//   add_atomically(p, x)  For a u64, whose value is not read before the launch has ended.
//   read_atomically(p), count_atomically(p), lower_atomically(p, x)
//                         Read a u32, add 1 to it, or make it at most x. They give what it was.
//   count_bits(x)         Of a u64.
#pragma once

#include <string>
#include <vector>

#include "ops/user_source.hpp"

namespace headrace::codegen {

/// What the text of a kernel depends on, of the device that it is for.
struct Variant {
  std::int64_t shared_bytes = 0;  ///< The most for a block.
  /// Whether a block's threads take turns on one core. Each then gets a stretch of the elements,
  /// and they do not work together on one result.
  bool is_serial = false;
};

struct Source {
  /// A kernel that calls `function(const Arguments&, HR_LOCAL u64* shared_memory)`.
  struct Entry {
    std::string name;
    std::string function;
  };
  /// A user's function, which the text knows as `space::call`.
  struct User {
    std::string space;
    const ops::UserSource* source;
  };

  /// It defines `Arguments`, which is an array `addresses` of i64 and then other words of 8 bytes.
  std::string text{};
  std::vector<Entry> entries{};
  std::size_t addresses = 0;
  std::size_t other_words = 0;
  std::vector<User> users{};

  /// Equal only for sources that are the same.
  std::string identity() const;
};

/// The scalar code and the helpers that come between a dialect's own text and that of a source.
std::string_view kernel_prelude();

}  // namespace headrace::codegen
