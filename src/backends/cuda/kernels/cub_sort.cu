#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "backends/cuda/kernels/cub_sort.hpp"

namespace headrace::cuda {
namespace {

template <class Key>
const char* sort_keys(Runs& runs, CUstream stream) {
  cub::DoubleBuffer<Key> keys(static_cast<Key*>(runs.keys), static_cast<Key*>(runs.spare));
  std::size_t bytes = 0;
  const auto sort = [&](void* workspace) {
    if (runs.count == 1)
      return cub::DeviceRadixSort::SortKeys(workspace, bytes, keys, runs.length, 0, 8 * sizeof(Key),
                                            stream);
    return cub::DeviceSegmentedSort::SortKeys(workspace, bytes, keys, runs.count * runs.length,
                                              runs.count, runs.starts, runs.starts + 1, stream);
  };
  auto result = sort(nullptr);
  if (bytes > runs.workspace_bytes) return "CUB needs more workspace than was planned";
  if (result == cudaSuccess) result = sort(runs.workspace);
  runs.keys = keys.Current();
  runs.spare = keys.Alternate();
  return result == cudaSuccess ? nullptr : cudaGetErrorString(result);
}

}  // namespace

const char* sort_runs(Runs& runs, CUstream stream) noexcept {
  if (runs.key_bytes == 4) return sort_keys<unsigned>(runs, stream);
  return runs.key_bytes == 8 ? sort_keys<unsigned long long>(runs, stream)
                             : sort_keys<__uint128_t>(runs, stream);
}

}  // namespace headrace::cuda
