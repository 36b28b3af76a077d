// An array that the host makes from others, a chunk at a time, when a pass reads it. Unlike a
// kernel it may read its arguments anywhere, as values tell it to, so those are stored.
#pragma once

#include <functional>

#include "core/geometry/shape.hpp"
#include "core/types/dtype.hpp"

namespace headrace::graph {

struct Derivation {
  /// Puts a box of the argument with this number in a buffer, in C order.
  using Read = std::function<void(std::size_t argument, const Box& box, void* to)>;

  std::string name;  ///< For `--explain`.
  Shape parameters;  ///< With the name, the chunks and the arguments, all that its values rest on.
  Shape chunks;
  double ns_per_byte = 0;
  std::int64_t work_bytes = 0;
  /// Fills `to` with a chunk, in C order. Several threads call it at once, each with its own
  /// `work`.
  std::function<void(const Box& chunk, const Read& read, std::byte* to, std::byte* work)> make;

  std::int64_t chunk_bytes(DType dtype) const { return round_up(byte_count(chunks, dtype), 64); }
  /// What a worker needs for a chunk and the work on it, but not for reading.
  std::int64_t spare_bytes(DType dtype) const {
    return chunk_bytes(dtype) + round_up(work_bytes, 64);
  }
};

}  // namespace headrace::graph
