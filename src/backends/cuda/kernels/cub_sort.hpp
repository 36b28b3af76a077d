// This and thrust_scan.hpp are the only uses of the CUDA runtime, and of its compiler at build
// time.
#pragma once

#include <cuda.h>

#include <cstddef>

namespace headrace::cuda {

/// Runs of unsigned keys that lie side by side. All addresses are on the device.
struct Runs {
  int key_bytes = 4;
  int count = 0;
  int length = 0;
  const int* starts = nullptr;  ///< One more than there are runs.
  void* keys = nullptr;
  void* spare = nullptr;  ///< As large. The two are swapped if the sorted keys end up in this one.
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
};

/// In the current context. Returns null, or what went wrong.
const char* sort_runs(Runs& runs, CUstream stream) noexcept;

}  // namespace headrace::cuda
