// A GPU's memory, apart from the scheduler's buffers.
#pragma once

#include "backends/cuda/runtime/driver.hpp"
#include "core/geometry/copy.hpp"
#include "exec/memory.hpp"

namespace headrace::cuda {

inline CUdeviceptr on_device(const std::byte* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

/// The context must outlast it.
exec::Buffer allocate_in(const Context& context, std::int64_t bytes);

/// Queues it, unless it has one row or the driver will not take its pitches. That promises to take
/// only those of its own choosing.
bool copied_at_once(const Context& context, CUstream stream, const CUDA_MEMCPY2D& copy);

/// Queues a copy of rows of `bytes` within the device. Their strides are in bytes.
void copy_rows(const Context& context, CUstream stream, const std::byte* from, std::byte* to,
               std::int64_t bytes, const Stride& rows);

}  // namespace headrace::cuda
