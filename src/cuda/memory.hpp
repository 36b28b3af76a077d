// A GPU's memory, apart from the scheduler's buffers.
#pragma once

#include "core/copy.hpp"
#include "cuda/driver.hpp"
#include "exec/memory.hpp"

namespace headrace::cuda {

/// Of a copy of rows.
constexpr std::int64_t most_pitch_bytes = std::numeric_limits<std::int32_t>::max();

inline CUdeviceptr on_device(const std::byte* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

/// The context must outlast it.
exec::Buffer allocate_in(const Context& context, std::int64_t bytes);

/// Queues a copy of rows of `bytes` within the device. Their strides are in bytes.
void copy_rows(const Context& context, CUstream stream, const std::byte* from, std::byte* to,
               std::int64_t bytes, const Stride& rows);

}  // namespace headrace::cuda
