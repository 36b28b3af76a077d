// Running sums and products of integers along lines that lie side by side, by Thrust. Those of
// floats are not left to it, as its order of operations, and so their last bits, depend on timing.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>

namespace headrace::cuda {

/// All addresses are on the device, and pitches are from one line to the next.
struct ScanLines {
  bool multiplies = false;
  bool starts_afresh = true;  ///< Or else from what `carry` holds.
  std::int64_t count = 0;
  std::int64_t length = 0;
  const std::uint64_t* from = nullptr;
  std::uint64_t* to = nullptr;
  std::uint64_t* carry = nullptr;  ///< It gets each line's last result.
  std::int64_t from_pitch = 0;
  std::int64_t to_pitch = 0;
  std::int64_t carry_pitch = 0;
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
};

/// In the current context. Throws std::runtime_error.
void scan_lines(const ScanLines& lines, CUstream stream);

}  // namespace headrace::cuda
